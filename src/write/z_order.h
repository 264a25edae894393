#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/runtime.h"
#include "write/partitioner.h"
#include "write/sort_keys.h"
#include "write/spill_file.h"

namespace serac {

/// Gives rows keys that interleave the ranks of their values within their partition, so that each
/// column counts the same whatever its range or skew. Ranks come from a sample of all the rows,
/// which wait, or spill, until the last has come. Not thread-safe.
class ZOrder {
 public:
  /// `columns` are the schema's.
  ZOrder(std::span<const int32_t> field_ids, const Schema& schema,
         std::span<const StoredColumn> columns, Runtime& runtime);

  /// Whether any order of rows will do.
  bool empty() const { return dimensions_.empty(); }
  void add(std::vector<PartitionRows> parts);
  /// Hands on all the rows, with their keys as one more column.
  void drain(const std::function<void(std::vector<PartitionRows>)>& consume);

 private:
  struct Dimension {
    SortKeys keys;
    bool may_be_null = true;
  };
  struct SampledRow {
    /// As the partition grows, those with the highest lots leave the sample.
    uint64_t lot = 0;
    /// The sort key of its value in each dimension.
    std::vector<std::string> keys{};
  };
  struct Waiting {
    Partition partition;
    std::vector<SpillFile::Extent> spilled{};
    std::vector<ShreddedRows> pieces{};
    /// Those that the sample stands for.
    uint64_t rows = 0;
    std::vector<SampledRow> sample{};
  };

  /// Adds at most one in so many of the rows in `pieces`.
  void take_sample(Waiting& waiting, uint64_t one_in) const;
  void spill_all();

  std::vector<Dimension> dimensions_;
  Runtime& runtime_;
  SpillFile spill_;
  Reservation held_;
  std::deque<Waiting> partitions_;
  std::unordered_map<std::string, Waiting*> by_key_;
};

}  // namespace serac
