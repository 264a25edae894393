#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "keys/key_run.h"
#include "scan/scan_plan.h"

namespace serac {

/// A live row that has a wanted key.
struct KeyMatch {
  /// The place of the key's entry among those wanted.
  int64_t wanted = 0;
  /// -1 where a filter only says that the key may be in the file.
  int64_t position = 0;
  int64_t order = kNoOrder;
  int64_t row_id = kNoRowId;
};

/// Finds a table's rows by their keys. It is a cache of what data files hold, which never changes,
/// and applies each search's own deletes. So it is right for any snapshot, whoever made it.
///
/// It keeps to a quarter of serac.memory-limit. What does not fit goes to serac.temp-directory,
/// behind bloom filters while those fit. Thread-safe.
class KeyIndex {
 public:
  enum class Kind : uint8_t {
    Exact,
    /// The first search only reads the files, which is cheaper if no other follows.
    ExactOnceReused,
    /// Large files keep only a bloom filter.
    Filters,
  };

  explicit KeyIndex(Kind kind) : kind_(kind) {}

  /// A list for each task. They are of `source`, with all of their deletes.
  std::vector<std::vector<KeyMatch>> find(const ScanSource& source, const TableKey& key,
                                          std::span<const ScanTask> tasks, const KeyRun& wanted);

  int64_t memory_bytes() const;
  int64_t spilled_keys() const;

 private:
  struct FileKeys {
    std::optional<int64_t> first_row_id;
    std::vector<KeyRun> runs;
  };

  void forget_stale_files(const ScanSource& source, std::span<const ScanTask> tasks);
  FileKeys read_file(const ScanSource& source, const ScanTask& task);
  KeyRun admit(const Runtime& runtime, const KeyEntries& entries);

  const Kind kind_;
  mutable std::mutex mutex_;
  bool was_used_ = false;
  std::optional<TableKey> key_;
  std::map<std::string, FileKeys, std::less<>> files_;
  std::shared_ptr<SpillFile> spill_;

  /// For the threads of one search.
  std::mutex admission_mutex_;
  int64_t memory_bytes_ = 0;
};

}  // namespace serac
