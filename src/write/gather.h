#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "datafile/parquet_write/shredded_column.h"

namespace serac {

/// A row of one of several ShreddedRows.
struct RowRef {
  int32_t source = 0;
  int32_t row = 0;
};

/// Copies the first `columns` columns of the chosen rows, into one result for each choice. Results
/// share no memory, so that each can be freed by itself.
std::vector<ShreddedRows> gather(std::span<const ShreddedRows> sources,
                                 std::span<const std::span<const RowRef>> choices, size_t columns,
                                 ThreadPool& pool);

ShreddedRows concatenate(std::span<const ShreddedRows> sources, ThreadPool& pool);

}  // namespace serac
