#pragma once

#include <vector>

#include "catalog/table_state.h"
#include "manifest/manifest_reader.h"

namespace serac {

/// The entries of the data and delete files that a snapshot added or removed, oldest manifest
/// first.
std::vector<ManifestEntry> files_changed_by(const TableState& table, const SnapshotPtr& snapshot,
                                            const MetricsSelection& metrics);

/// The snapshot, its parent and so on, up to the first that has none or whose parent has expired.
std::vector<SnapshotPtr> ancestors_of(const TableMetadata& metadata, SnapshotPtr snapshot);

/// "append", "overwrite", "delete" or "replace". Empty in the oldest version 1 snapshots.
std::string_view operation_of(const Snapshot& snapshot);

}  // namespace serac
