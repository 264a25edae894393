#pragma once

#include <stop_token>
#include <vector>

#include "catalog/table_state.h"
#include "migrate/column_match.h"

namespace serac::hive {

/// The files that one run takes, and how they fit the table.
struct Intake {
  const HiveTable& source;
  const SourceSurvey& survey;
  /// With the columns that it needs, but not yet the rows.
  TableState table;
  ColumnMatch columns;
  /// The values of each of the source's partitions that has a file here.
  std::vector<Partition> partitions{};
  std::stop_token stop{};
};

}  // namespace serac::hive
