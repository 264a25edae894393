#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "catalog/table_state.h"
#include "spec/data_file.h"
#include "write/spill_file.h"
#include "write/write_plan.h"

namespace serac {

/// Names the data files of one write, and removes them on destruction unless told to keep them.
/// Thread-safe.
class NewFiles {
 public:
  /// All arguments must outlive this.
  NewFiles(const TableState& table, const WritePlan& plan, SpillFile& spill);
  NewFiles(const NewFiles&) = delete;
  ~NewFiles();

  void keep() { locations_.clear(); }

 private:
  friend class PartitionFiles;
  struct OpenFile {
    std::string location;
    std::optional<crypto::FileKey> key;
    std::unique_ptr<DataFileWriter> writer;
  };

  std::string new_location(const Partition& partition);
  OpenFile create(const Partition& partition);
  DataFile close(OpenFile open, const Partition& partition) const;

  const TableState& table_;
  const WritePlan& plan_;
  SpillFile& spill_;
  const Type partition_type_;
  const std::string write_id_;
  /// For encrypted columns.
  std::optional<crypto::DataKey> data_key_;
  std::atomic<int64_t> named_ = 0;
  /// How many partitions hold a file open between row groups.
  std::atomic<int> open_ = 0;
  std::mutex mutex_;
  std::vector<std::string> locations_;
};

/// Rolls the row groups of one partition into files. While too many other partitions hold a file
/// open, they wait in the spill file. Thread-safe.
class PartitionFiles {
 public:
  PartitionFiles(NewFiles& files, Partition partition)
      : files_(files), partition_(std::move(partition)) {}

  /// Groups are numbered from 0 and may come in any order. The last closes the files, and only it
  /// may have no rows.
  void add(int64_t number, EncodedRowGroup group, bool is_last);

  /// Complete once all groups were added.
  std::vector<DataFile>& closed() { return closed_; }

 private:
  struct Parked {
    /// Without the bytes of its body, pages and filters.
    EncodedRowGroup group;
    SpillFile::Extent body{};
    std::vector<SpillFile::Extent> pages{};
    std::vector<SpillFile::Extent> bloom_filters{};
  };

  bool may_hold_file();
  void park(EncodedRowGroup group);
  void write_parked();
  void write(EncodedRowGroup group);
  void close_file();

  NewFiles& files_;
  const Partition partition_;
  std::mutex mutex_;
  std::map<int64_t, EncodedRowGroup> early_;
  int64_t next_number_ = 0;
  std::optional<int64_t> last_number_;
  bool holds_file_ = false;
  std::vector<Parked> parked_;
  std::optional<NewFiles::OpenFile> open_;
  std::vector<DataFile> closed_;
};

}  // namespace serac
