#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/thread_pool.h"

namespace serac {

/// Calls `task` for each column: in parallel, unless the rows are too few to repay waking a thread.
inline void for_each_column(ThreadPool& pool, size_t columns, int64_t rows,
                            const std::function<void(size_t)>& task) {
  constexpr int64_t kFewRows = 4096;
  if (rows > kFewRows) return pool.for_each(columns, task);
  for (size_t column = 0; column < columns; ++column) task(column);
}

}  // namespace serac
