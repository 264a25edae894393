#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "base/runtime.h"
#include "write/partition_files.h"
#include "write/spill_file.h"

namespace serac {

/// The rows of a future row group: those that were spilled, and then those in memory.
struct PendingRows {
  std::vector<SpillFile::Extent> spilled{};
  std::vector<ShreddedRows> pieces{};
  int64_t rows = 0;
  /// As they are in memory, spilled or not.
  int64_t bytes = 0;
};

/// Encodes row groups in the background. Thread-safe. Destruction drops those not yet started.
class RowGroupEncoder {
 public:
  /// Holds about `memory` bytes of rows, and one row group more. References must outlive this.
  RowGroupEncoder(const WritePlan& plan, Runtime& runtime, SpillFile& spill, int64_t memory,
                  std::stop_token stop);

  /// Queues the rows for PartitionFiles::add(), and then helps until the queue is short again.
  /// Rethrows a failure of any earlier row group.
  void submit(PendingRows rows, PartitionFiles& files, int64_t number, bool is_last);
  /// Helps until all is written.
  void wait();

 private:
  struct Job;
  void start(int64_t bytes, std::move_only_function<void()> work);
  void encode_column(Job& job, size_t column);
  void encode_whole(Job& job, PendingRows rows);
  EncodedRowGroup encode_together(PendingRows rows);

  const WritePlan& plan_;
  /// Not for Parquet.
  const FieldLevels row_levels_;
  ThreadPool& pool_;
  SpillFile& spill_;
  const int64_t memory_;
  const std::stop_token stop_;
  std::mutex mutex_;
  Reservation queued_;
  size_t unfinished_ = 0;
  /// Last, so that its tasks end before what they use.
  TaskGroup tasks_;
};

}  // namespace serac
