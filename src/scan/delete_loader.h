#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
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
};

/// Reads the delete files of one scan, each once. Only if the memory budget is exceeded does it
/// drop what no split is using, and read it again for the next that needs it. Thread-safe.
class DeleteLoader {
 public:
  /// The arguments must outlive it.
  DeleteLoader(const ScanSource& source, const NameMapping* name_mapping);

  /// Those that apply to the task. They live as long as the loader. Does no I/O.
  std::vector<const KeyedDeletes*> equality_deletes(const ScanTask& task);
  std::shared_ptr<const KeyTable> load_keys(const KeyedDeletes& deletes);

  PositionSet load_positions(const ScanTask& task);

 private:
  struct Loaded;
  using PositionsByFile = std::map<std::string, PositionSet, std::less<>>;

  std::shared_ptr<Loaded> share(const std::string& key, const std::function<void(Loaded&)>& load);
  FieldPath key_path(const DataFile& file, int32_t field_id) const;
  PositionsByFile read_positions(const DataFile& file) const;
  void read_keys(const DeleteFile& file, std::span<const FieldPath> key, KeyTable& table) const;

  const ScanSource& source_;
  const NameMapping* name_mapping_;
  std::mutex mutex_;
  std::map<std::shared_ptr<const EqualityDeletes>, std::map<std::vector<int32_t>, KeyedDeletes>>
      lists_;
  std::map<std::string, std::shared_ptr<Loaded>> loaded_;
};

}  // namespace serac
