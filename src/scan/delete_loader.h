#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "datafile/data_file_reader.h"
#include "manifest/deletion_vector.h"
#include "scan/key_table.h"
#include "scan/scan_plan.h"

namespace serac {

/// The equality deletes of one list that have the same key columns.
struct KeyedDeletes {
  std::vector<FieldPath> key;
  /// By rising sequence number.
  std::vector<DeleteFilePtr> files;
  /// Equal for the same files with the same key.
  std::string cache_key;
};

/// Reads the delete files of one scan, each once, unless the runtime's cache has them. Only if the
/// memory budget is exceeded does it drop what no split is using, and get it again for the next
/// that needs it. Thread-safe.
class DeleteLoader {
 public:
  /// The arguments must outlive it.
  DeleteLoader(const ScanSource& source, const NameMapping* name_mapping);

  /// Those that apply to the task. They live as long as the loader. Does no I/O.
  std::vector<const KeyedDeletes*> equality_deletes(const ScanTask& task);
  std::shared_ptr<const KeyTable> load_keys(const KeyedDeletes& deletes);

  PositionSet load_positions(const ScanTask& task);

 private:
  struct Decoded;
  struct Loaded;
  using Decode = std::function<void(Decoded&)>;

  std::shared_ptr<const Decoded> cached(const std::string& key, const Decode& decode) const;
  /// As cached(), but holds the result for the scan's other tasks, under a short `id`.
  std::shared_ptr<const Decoded> share(std::string_view id, const std::string& key, int64_t files,
                                       const Decode& decode);
  FieldPath key_path(const DataFile& file, int32_t field_id) const;
  void read_keys(const KeyedDeletes& deletes, KeyTable& table) const;

  const ScanSource& source_;
  const NameMapping* name_mapping_;
  std::mutex mutex_;
  std::map<std::shared_ptr<const EqualityDeletes>, std::map<std::vector<int32_t>, KeyedDeletes>>
      lists_;
  std::map<std::string, std::shared_ptr<Loaded>, std::less<>> loaded_;
};

}  // namespace serac
