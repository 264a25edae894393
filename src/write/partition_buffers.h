#pragma once

#include <cstdint>
#include <deque>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog/table_state.h"
#include "write/partitioner.h"
#include "write/row_group_encoder.h"
#include "write/row_sort.h"

namespace serac {

/// Holds each partition's rows until they fill a row group or, if they are to be sorted, until all
/// have come. When memory runs short, the largest holdings are written early or spilled. Not
/// thread-safe. Destruction before finish() removes what it wrote.
class PartitionBuffers {
 public:
  /// If `sorts`, the last column of all rows holds their SortKeys. References must outlive this.
  PartitionBuffers(const TableState& table, const WritePlan& plan, bool sorts,
                   std::stop_token stop);

  void add(std::vector<PartitionRows> parts);
  /// In the order in which their partitions first came.
  std::vector<DataFile> finish();

 private:
  struct Buffer {
    Buffer(NewFiles& new_files, Partition partition) : files(new_files, std::move(partition)) {}

    std::vector<ShreddedRows> unsorted;
    std::vector<SortedRun> runs;
    PendingRows group;
    int64_t groups_submitted = 0;
    /// The memory that `unsorted` and `group` take.
    int64_t held = 0;
    /// What rows_added_ was when this last got rows.
    int64_t last_fed = 0;
    PartitionFiles files;
  };

  void add_to_group(Buffer& buffer, ShreddedRows rows);
  void submit_group(Buffer& buffer, bool is_last);
  void submit_idle();
  void relieve_memory();
  void spill(Buffer& buffer);
  void finish_sorting(Buffer& buffer);

  Runtime& runtime_;
  const WritePlan& plan_;
  const bool sorts_;
  const std::stop_token stop_;
  const int64_t memory_;
  const int64_t group_bytes_;
  SpillFile spill_;
  const SortResources sorting_;
  NewFiles files_;
  std::deque<Buffer> buffers_;
  std::unordered_map<std::string, Buffer*> by_partition_;
  /// Those whose rows would make a row group of a fair size.
  std::vector<Buffer*> sizeable_;
  int64_t rows_added_ = 0;
  Reservation held_;
  /// Last, so that its tasks end before what they use.
  RowGroupEncoder encoder_;
};

}  // namespace serac
