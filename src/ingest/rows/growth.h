#pragma once

#include <span>
#include <string>
#include <vector>

#include "ingest/format/change_reader.h"
#include "ingest/rows/row_plan.h"
#include "text/survey.h"

namespace serac::ingestion {

/// What a batch's columns are worked out from.
struct GrowthRules {
  const IngestOptions& options;
  /// For messages.
  std::string source_name;
  bool is_topic = false;
  /// Of new columns, by folded dotted name.
  text::GivenTypes types{};
  bool has_nanoseconds = false;
};

/// Takes out the new fields, which have no ids yet, whose names no column can have. Only a new
/// table can get a metadata column's name, and one with a key must not take a changelog for rows.
void drop_unusable_names(std::vector<Field>& fields, bool bars_metadata_names);

/// Adds the declared fields that `fields` lack, and widens those that are declared wider.
void grow_by_declaration(std::vector<Field>& fields, const Type& declared,
                         const GrowthRules& rules);

/// Adds the fields that the first records show, by their values or their declarations, and notes
/// how they spell numbers and dates.
void grow_by_records(std::vector<Field>& fields, Spellings& spellings, const Batch& batch,
                     int64_t most_records, const Form& form, ChangeReader& reader,
                     const GrowthRules& rules);

}  // namespace serac::ingestion
