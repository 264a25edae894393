#include "commit/ingest_state.h"

#include "scan/snapshot_files.h"

namespace serac {

SnapshotPtr snapshot_with_ingest_state(const TableMetadata& metadata, const SnapshotPtr& snapshot) {
  if (!snapshot || snapshot->summary.contains(kIngestState)) return snapshot;
  for (const SnapshotPtr& ancestor : ancestors_of(metadata, snapshot)) {
    if (ancestor->summary.contains(kIngestState)) return ancestor;
  }
  return nullptr;
}

void inherit_ingest_state(const TableMetadata& metadata, const SnapshotPtr& parent,
                          Properties& summary) {
  if (!metadata.properties.contains(kIngestState)) return;
  const SnapshotPtr holder = snapshot_with_ingest_state(metadata, parent);
  if (!holder) return;
  for (const char* key : {kIngestState, kWatermark}) {
    if (const auto entry = holder->summary.find(key); entry != holder->summary.end()) {
      summary.insert(*entry);
    }
  }
}

}  // namespace serac
