#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "spec/partitioning.h"
#include "write/column_transform.h"

namespace serac {

struct PartitionRows {
  Partition partition;
  ShreddedRows rows;
};

/// Splits rows by a partition spec. Thread-safe.
class Partitioner {
 public:
  /// `columns` are the schema's. Throws if rows cannot be written under this spec.
  Partitioner(const PartitionSpec& spec, const Schema& schema,
              std::span<const StoredColumn> columns);

  /// Each partition comes once, with its rows in their order.
  std::vector<PartitionRows> split(const ShreddedRows& rows, ThreadPool& pool) const;

 private:
  /// Nothing for a field that is always NULL.
  std::vector<std::optional<ColumnTransform>> fields_;
};

}  // namespace serac
