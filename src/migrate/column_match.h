#pragma once

#include <map>
#include <string>
#include <vector>

#include "migrate/source_survey.h"
#include "spec/name_mapping.h"
#include "spec/table_metadata.h"

// Which of the table's columns each column of the source is. A name goes by the name mapping, and
// so follows a rename, or else by the table's names in any letter case.

namespace serac::hive {

/// The table's ids, by a shape's.
using FieldIds = std::map<int32_t, int32_t>;

struct ColumnMatch {
  /// The table's, with the names that the files use.
  NameMapping mapping{};
  /// One for each shape. Partition columns are left out, since the folders give their values.
  std::vector<FieldIds> shapes{};
  /// One for each of the source's.
  std::vector<Field> partition_columns{};
  /// The table's id for each field of a line of text, or -1.
  std::vector<int32_t> text_columns{};
};

/// The columns of a table that holds the source: its own, widened where need be, then those that
/// are declared, those of the files, and the partition columns. `table` is null for a new one.
std::vector<Field> merge_columns(const TableMetadata* table, const HiveTable& source,
                                 const SourceSurvey& survey, bool adopts);

/// Throws where a file's values cannot be read as the table's, by any engine if it `adopts` them.
ColumnMatch match_columns(const TableMetadata& table, const HiveTable& source,
                          const SourceSurvey& survey, bool adopts,
                          std::vector<std::string>& notices);

}  // namespace serac::hive
