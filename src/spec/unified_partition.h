#pragma once

#include <string>

#include "spec/table_metadata.h"

// Partitions as people see them, in metadata tables.

namespace serac {

/// A struct of every partition field of every spec, by id, but for those whose column was dropped
/// or whose transform is unknown.
Type unified_partition_type(const TableMetadata& metadata);

/// A partition of `spec` as a value of that struct, with NULL for the fields that it lacks.
Partition unify_partition(const Type& unified_type, const PartitionSpec& spec,
                          const Partition& partition);

/// As in a partition's path, before escaping: "2024-01" for a month.
std::string readable_partition_value(const Transform& transform, const Type& type,
                                     const Value& value);

}  // namespace serac
