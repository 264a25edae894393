#pragma once

#include "expr/expression.h"
#include "spec/partitioning.h"

// From conditions on rows to conditions on partitions. The results test partition field ids.

namespace serac {

/// Holds for the partition of every row that passes `expr`.
Expr project_inclusive(const Expr& expr, const PartitionSpec& spec);

/// Holds only for partitions in which every row passes `expr`.
Expr project_strict(const Expr& expr, const PartitionSpec& spec);

}  // namespace serac
