#include "commit/reachable_files.h"

#include <map>
#include <mutex>
#include <vector>

#include "base/cancellation.h"
#include "catalog/file_removal.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "storage/locations.h"

namespace serac {
namespace {

FileRole role_of(FileContent content) {
  if (content == FileContent::Data) return FileRole::Data;
  return content == FileContent::PositionDeletes ? FileRole::PositionDeletes
                                                 : FileRole::EqualityDeletes;
}

/// Each once.
std::vector<ManifestFile> manifests_of(const TableState& table,
                                       std::span<const SnapshotPtr> snapshots,
                                       const std::stop_token& stop) {
  std::mutex mutex;
  std::unordered_set<std::string> paths;
  std::vector<ManifestFile> manifests;
  table.file_pool().for_each(snapshots.size(), [&](size_t i) {
    throw_if_stopped(stop);
    const ManifestList list =
        read_manifest_list_anew(table.context, *table.metadata, *snapshots[i]);
    const std::lock_guard lock(mutex);
    for (const ManifestFile& manifest : list) {
      if (paths.insert(manifest.path).second) manifests.push_back(manifest);
    }
  });
  return manifests;
}

}  // namespace

void ReachableFiles::add(const std::string& location, FileRole role, int64_t size) {
  files_.try_emplace(comparable_location(location), location, role, size);
}

void ReachableFiles::add_snapshots(const TableState& table, std::span<const SnapshotPtr> snapshots,
                                   const std::stop_token& stop, const ReachableFiles* known) {
  const TableMetadata& metadata = *table.metadata;
  std::vector<SnapshotPtr> unseen;
  for (const SnapshotPtr& snapshot : snapshots) {
    if (!snapshot_ids_.insert(snapshot->id).second) continue;
    unseen.push_back(snapshot);
    if (!snapshot->manifest_list.empty()) add(snapshot->manifest_list, FileRole::ManifestList);
  }
  for (const auto* list : {&metadata.statistics, &metadata.partition_statistics}) {
    for (const StatisticsFile& file : *list) {
      if (snapshot_ids_.contains(file.snapshot_id)) add(file.path, FileRole::Statistics);
    }
  }

  std::vector<ManifestFile> manifests = manifests_of(table, unseen, stop);
  std::erase_if(manifests, [&](const ManifestFile& manifest) {
    const std::string key = comparable_location(manifest.path);
    return files_.contains(key) || (known != nullptr && known->files_.contains(key));
  });
  std::mutex mutex;
  table.file_pool().for_each(manifests.size(), [&](size_t i) {
    throw_if_stopped(stop);
    const ManifestFile& manifest = manifests[i];
    ReachableFiles found;
    found.add(manifest.path, FileRole::Manifest, manifest.length);
    read_manifest(*table.context.io, metadata, manifest, std::vector<int32_t>(),
                  [&](const ManifestEntry& entry) {
                    if (!entry.is_live()) return;
                    const DataFile& file = entry.file;
                    found.add(file.path, role_of(file.content), file.file_size);
                    found.key_ids_.insert(file.equality_ids.begin(), file.equality_ids.end());
                  });
    const std::lock_guard lock(mutex);
    files_.merge(found.files_);
    key_ids_.merge(found.key_ids_);
    spec_ids_.insert(manifest.spec_id);
  });
}

void ReachableFiles::subtract(const ReachableFiles& other) {
  std::erase_if(files_, [&](const auto& file) { return other.files_.contains(file.first); });
}

void ReachableFiles::remove_all(const Context& context, const std::stop_token& stop) const {
  std::map<FileRole, std::vector<std::string>> by_role;
  for (const auto& [key, file] : files_) by_role[file.role].push_back(file.location);
  for (const auto& [role, locations] : by_role) remove_files(context, locations, stop);
}

ReachableFiles all_files_of(const TableState& table, const std::stop_token& stop) {
  const TableMetadata& metadata = *table.metadata;
  ReachableFiles files;
  files.add_snapshots(table, metadata.snapshots, stop);
  for (const auto* list : {&metadata.statistics, &metadata.partition_statistics}) {
    for (const StatisticsFile& file : *list) files.add(file.path, FileRole::Statistics);
  }
  for (const MetadataLogEntry& entry : metadata.metadata_log) {
    files.add(entry.location, FileRole::Metadata);
  }
  files.add(table.metadata_location, FileRole::Metadata);
  return files;
}

}  // namespace serac
