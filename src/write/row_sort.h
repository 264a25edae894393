#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "datafile/parquet_write/shredded_column.h"
#include "write/spill_file.h"

// Stable sorts of rows whose last column holds their SortKeys.

namespace serac {

/// Takes sorted rows, piece by piece.
using RowConsumer = std::function<void(ShreddedRows)>;

/// Sorted rows in a spill file, in pieces small enough to hold one of each of many runs.
using SortedRun = std::vector<SpillFile::Extent>;

struct SortResources {
  ThreadPool& pool;
  SpillFile& spill;
  /// What one merge may hold.
  int64_t memory = 0;
  /// Called often, to throw if the sort should end.
  std::function<void()> check;
};

/// What sorting needs for each row, beyond the rows themselves.
inline constexpr int64_t kSortBytesPerRow = 32;

/// The consumer gets no keys.
void sort_rows(std::span<const ShreddedRows> pieces, const SortResources& resources,
               const RowConsumer& consume);
SortedRun spill_sorted(std::span<const ShreddedRows> pieces, const SortResources& resources);
/// The consumer gets no keys. Among equal rows, those of earlier runs come first.
void merge_runs(std::vector<SortedRun> runs, const SortResources& resources,
                const RowConsumer& consume);

}  // namespace serac
