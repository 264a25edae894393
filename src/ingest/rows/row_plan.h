#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "serac/ingest.h"
#include "spec/value.h"
#include "text/cells.h"
#include "text/given_types.h"

namespace serac::ingestion {

/// What --read-as says of a column.
struct Reading {
  /// The nanoseconds that the number 1 stands for, or 0.
  int64_t tick_nanos = 0;
  bool is_base64 = false;
  bool cuts_nanos = false;

  /// For a new column that --type does not name.
  Type default_type() const;
};

/// Both by dotted name, as text::fold_case() gives it.
using Readings = std::map<std::string, Reading, std::less<>>;
using Spellings = std::map<std::string, text::Spelling, std::less<>>;

Readings parse_readings(const Properties& read_as);

/// Those that are settled, in the words of --decimal and --date-order, and back.
Properties spellings_as_words(const Spellings& spellings);
Spellings parse_spellings(const Properties& words, const TextOptions& options);

/// The fields that mean something to the job, by id.
struct Roles {
  std::vector<int32_t> key{};
  std::optional<int32_t> order{};
  std::optional<int32_t> event_time{};
  std::vector<int32_t> partitioned_by_hour{};
};

/// How a field is filled from JSON.
struct FieldPlan {
  const Field* field = nullptr;
  /// Dotted.
  std::string path{};
  Reading reading{};
  text::Spelling spelling{};
  /// For a record that lacks it.
  Value fallback{};
  bool is_required = false;
  /// Whether it is, or holds, the key or the order: all that is read of a delete.
  bool tells_row = false;
  bool is_order = false;
  bool is_event_time = false;
  bool is_partitioned_by_hour = false;
  /// Whether --type names it, which allows what a number loses in becoming one.
  bool has_given_type = false;
  std::vector<FieldPlan> children{};
  std::map<std::string_view, size_t> places{};
};

struct RowRules {
  const IngestOptions& options;
  const Readings& readings;
  const Spellings& spellings;
  const Roles& roles;
  const text::GivenTypes& types;
};

/// `row` is a struct of the table's columns, and must outlive the result.
FieldPlan plan_row(const Field& row, const RowRules& rules);

}  // namespace serac::ingestion
