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

/// Calls `write` for 0 to count - 1, on up to `lanes` threads. What the calls return goes to
/// `added` in their order, even if one throws.
inline void write_side_by_side(ThreadPool& pool, size_t lanes, size_t count,
                               std::vector<DataFile>& added,
                               const std::function<std::vector<DataFile>(size_t)>& write) {
  std::vector<std::vector<DataFile>> written(count);
  std::atomic<size_t> next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  pool.for_each(std::min(lanes, count), [&](size_t) {
    try {
      for (size_t i = next++; i < count && !has_failed; i = next++) written[i] = write(i);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  });
  for (auto& files : written) std::ranges::move(files, std::back_inserter(added));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace serac
