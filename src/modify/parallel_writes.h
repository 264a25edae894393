#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <iterator>
#include <vector>

#include "base/thread_pool.h"
#include "spec/data_file.h"

namespace serac {

/// Calls `task` for 0 to count - 1, on up to `lanes` threads. After one throws no more start.
inline void run_side_by_side(ThreadPool& pool, size_t lanes, size_t count,
                             const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  pool.for_each(std::min(lanes, count), [&](size_t) {
    try {
      for (size_t i = next++; i < count; i = next++) task(i);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

/// Appends to `added` the lists of files that `write` fills in, even if it throws.
inline void collect_written(std::vector<DataFile>& added,
                            const std::function<void(std::vector<std::vector<DataFile>>&)>& write) {
  std::vector<std::vector<DataFile>> written;
  std::exception_ptr failure;
  try {
    write(written);
  } catch (...) {
    failure = std::current_exception();
  }
  for (auto& files : written) std::ranges::move(files, std::back_inserter(added));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace serac
