#pragma once

#include <string>
#include <string_view>

#include "spec/partitioning.h"

// Partition specs and sort orders, as Spark's SQL spells them.

namespace serac {

/// "day(ts), bucket(16, id) AS shard". Fields get Java's names, and ids from 1000.
PartitionSpec parse_partition_spec(std::string_view text, const Schema& schema);
std::string format_partition_spec(const PartitionSpec& spec, const Schema& schema);

/// "country, truncate(4, name) DESC NULLS FIRST". NULLs come first ascending and last descending.
SortOrder parse_sort_order(std::string_view text, const Schema& schema);
std::string format_sort_order(const SortOrder& order, const Schema& schema);

}  // namespace serac
