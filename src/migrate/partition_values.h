#pragma once

#include <span>
#include <vector>

#include "migrate/hive_table.h"

namespace serac::hive {

/// Int, long or date if that type spells each of the column's values as its folder does, so that
/// "007" stays a string.
Type infer_partition_type(const HiveTable& source, size_t column);

/// `columns` are the table's, one for each of the source's partition columns.
Partition partition_values(const HivePartition& partition, std::span<const Field> columns);

}  // namespace serac::hive
