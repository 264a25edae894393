#pragma once

#include <set>

#include <string>

#include "spec/table_metadata.h"

// Partitions as people see them, in metadata tables.

namespace serac {

/// The ids that two specs give to fields with other values, as old version 1 tables may. The
/// unified type leaves them out.
std::set<int32_t> reused_partition_ids(const TableMetadata& metadata);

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
