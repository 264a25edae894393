#include "scan/snapshot_files.h"

#include <ranges>
#include <unordered_map>

#include "base/properties.h"
#include "manifest/manifest_list.h"

namespace serac {

std::vector<ManifestEntry> files_changed_by(const TableState& table, const SnapshotPtr& snapshot,
                                            const MetricsSelection& metrics) {
  std::vector<ManifestEntry> entries;
  const auto manifests = read_manifest_list(table.context, *table.metadata, snapshot);
  for (const ManifestFile& manifest : std::views::reverse(*manifests)) {
    if (manifest.added_snapshot_id.value_or(snapshot->id) != snapshot->id) continue;
    if (manifest.files.added == 0 && manifest.files.deleted == 0) continue;
    read_manifest(
        *table.context.io, *table.metadata, manifest, metrics, [&](const ManifestEntry& entry) {
          if (entry.status != EntryStatus::Existing && entry.snapshot_id == snapshot->id) {
            entries.push_back(entry);
          }
        });
  }
  return entries;
}

std::vector<SnapshotPtr> ancestors_of(const TableMetadata& metadata, SnapshotPtr snapshot) {
  std::unordered_map<int64_t, SnapshotPtr> unvisited;
  for (const SnapshotPtr& known : metadata.snapshots) unvisited.emplace(known->id, known);
  std::vector<SnapshotPtr> ancestors;
  while (snapshot) {
    // Damaged metadata may hold a cycle.
    unvisited.erase(snapshot->id);
    ancestors.push_back(snapshot);
    snapshot = snapshot->parent_id ? unvisited[*snapshot->parent_id] : nullptr;
  }
  return ancestors;
}

std::string_view operation_of(const Snapshot& snapshot) {
  return find_property(snapshot.summary, "operation").value_or("");
}

}  // namespace serac
