#include "commit/purge.h"

#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"

namespace serac {
namespace {

/// Each group is referred to only by later ones.
struct ReachableFiles {
  std::set<std::string> data;
  std::set<std::string> manifests;
  std::set<std::string> metadata;
};

void add_snapshot(const TableState& table, const SnapshotPtr& snapshot, ReachableFiles& files) {
  if (!snapshot->manifest_list.empty()) files.metadata.insert(snapshot->manifest_list);
  const auto manifests = read_manifest_list(table.context, *table.metadata, snapshot);
  for (const ManifestFile& manifest : *manifests) {
    if (!files.manifests.insert(manifest.path).second) continue;
    read_manifest(*table.context.io, *table.metadata, manifest, std::vector<int32_t>(),
                  [&](const ManifestEntry& entry) { files.data.insert(entry.file.path); });
  }
}

ReachableFiles reachable_files(const TableState& table) {
  const TableMetadata& metadata = *table.metadata;
  ReachableFiles files;
  for (const SnapshotPtr& snapshot : metadata.snapshots) add_snapshot(table, snapshot, files);
  for (const auto* list : {&metadata.statistics, &metadata.partition_statistics}) {
    for (const StatisticsFile& file : *list) files.data.insert(file.path);
  }
  for (const MetadataLogEntry& entry : metadata.metadata_log) files.metadata.insert(entry.location);
  files.metadata.insert(table.metadata_location);
  return files;
}

}  // namespace

void purge_table(CatalogBackend& catalog, const TableId& id) {
  const auto turn = catalog.take_turn(id, {});
  const TableState table = catalog.load_table(id);
  if (!bool_property(table.metadata->properties, "gc.enabled", true)) {
    fail(ErrorKind::Invalid,
         "cannot purge {}: gc.enabled is false, so other tables may share its files",
         id.to_string());
  }
  catalog.check_owns_files(table);
  const ReachableFiles files = reachable_files(table);
  catalog.drop_table(id);
  try {
    for (const auto* group : {&files.data, &files.manifests, &files.metadata}) {
      for (const std::string& path : *group) table.context.io->remove(path);
    }
  } catch (...) {
    rethrow_in("some files remain of the dropped table", id.to_string(), ErrorKind::Io);
  }
}

}  // namespace serac
