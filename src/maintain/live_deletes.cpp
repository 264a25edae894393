#include "maintain/live_deletes.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/cancellation.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "scan/delete_index.h"

namespace serac {

std::vector<DeleteFile> live_deletes(const ScanSource& source) {
  const TableState& table = source.table;
  const auto manifests =
      read_manifest_list(table.context, *table.metadata, source.version.snapshot);
  std::vector<std::vector<DeleteFile>> found(manifests->size());
  table.file_pool().for_each(manifests->size(), [&](size_t i) {
    if (!(*manifests)[i].holds_deletes) return;
    throw_if_stopped(source.stop);
    read_manifest(*table.context.io, *table.metadata, (*manifests)[i],
                  std::vector{kDeleteFilePathId}, [&](const ManifestEntry& entry) {
                    if (entry.is_live()) found[i].emplace_back(entry.file, entry.sequence_number);
                  });
  });
  std::vector<DeleteFile> deletes;
  for (auto& some : found) std::ranges::move(some, std::back_inserter(deletes));
  return deletes;
}

std::vector<const DeleteFile*> equality_deletes_of(const ScanTask& task) {
  std::vector<const DeleteFile*> files;
  for (const auto& list : task.equality_deletes) {
    for (const DeleteFilePtr& deletes : *list) {
      if (deletes->sequence_number > task.sequence_number) files.push_back(deletes.get());
    }
  }
  return files;
}

std::vector<DataFile> needless_deletes(const TableMetadata& metadata,
                                       const std::vector<DeleteFile>& deletes,
                                       std::span<const ScanTask> old,
                                       std::span<const ScanTask> fresh) {
  if (deletes.empty()) return {};
  const DeleteIndex index(metadata, deletes);
  std::set<DeleteId> needed;
  std::map<const EqualityDeletes*, int64_t> oldest_data;
  const auto match = [&](const ScanTask& given, bool may_be_named) {
    ScanTask task{.file = given.file, .sequence_number = given.sequence_number};
    index.match(task);
    if (may_be_named) {
      for (const DeleteFilePtr& named : task.position_deletes)
        needed.insert(delete_id(named->file));
    }
    for (const auto& list : task.equality_deletes) {
      int64_t& oldest = oldest_data.try_emplace(list.get(), INT64_MAX).first->second;
      oldest = std::min(oldest, task.sequence_number);
    }
  };
  for (const ScanTask& task : old) match(task, true);
  for (const ScanTask& task : fresh) match(task, false);
  for (const auto& [list, oldest] : oldest_data) {
    for (const DeleteFilePtr& keys : *list) {
      if (keys->sequence_number > oldest) needed.insert(delete_id(keys->file));
    }
  }
  std::vector<DataFile> needless;
  for (const DeleteFile& file : deletes) {
    if (!needed.contains(delete_id(file.file))) needless.push_back(file.file);
  }
  return needless;
}

}  // namespace serac
