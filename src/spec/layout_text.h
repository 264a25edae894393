#pragma once

#include <string>
#include <string_view>

#include "spec/partitioning.h"

// Partition specs and sort orders, as Spark's SQL spells them.

namespace serac {

/// "day(ts), bucket(16, id) AS shard". Fields get Java's names, and ids from 1000.
PartitionSpec parse_partition_spec(std::string_view text, const Schema& schema);
/// Leaves out void fields, which are what version 1 keeps of dropped ones.
std::string format_partition_spec(const PartitionSpec& spec, const Schema& schema);

/// One field, without an id, and without a name unless AS gives one.
PartitionField parse_partition_field(std::string_view text, const Schema& schema);
std::string format_term(const Transform& transform, const Schema& schema, int32_t source_id);
std::string default_partition_name(const PartitionField& field, const Schema& schema);

/// Whether they are the same transform of the same column.
bool has_same_values(const PartitionField& a, const PartitionField& b);
/// Whether they have the same values, or are units of time of one column.
bool are_redundant(const PartitionField& a, const PartitionField& b);
void check_is_not_redundant(const PartitionField& field, const PartitionField& other,
                            const Schema& schema);
/// Throws if it has the name of a column, other than one whose identity it is.
void check_partition_name(const PartitionField& field, const Schema& schema);

/// "country, truncate(4, name) DESC NULLS FIRST". NULLs come first ascending and last descending.
SortOrder parse_sort_order(std::string_view text, const Schema& schema);
std::string format_sort_order(const SortOrder& order, const Schema& schema);

}  // namespace serac
