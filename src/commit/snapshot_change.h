#pragma once

#include <functional>
#include <memory>
#include <string>

#include "commit/change.h"
#include "commit/snapshot_edit.h"
#include "manifest/manifest_list.h"

namespace serac {

/// Gives the manifests that take the place of a parent's, and may add to the snapshot's summary.
/// `new_path` is as in merge_manifests().
using ArrangeManifests = std::function<ManifestList(
    const TableState& table, const ManifestList& inherited, int64_t snapshot_id,
    const std::function<std::string()>& new_path, Properties& summary)>;

/// A snapshot that makes an edit, which was worked out on `table`. An edit with no files and no
/// operation adds none, and only checks what it read. By default it merges small manifests.
std::unique_ptr<Change> snapshot_change(const TableState& table, SnapshotEdit edit,
                                        ArrangeManifests arrange = {});

/// The one among the updates that such a change has built.
Snapshot& added_snapshot(std::vector<TableUpdate>& updates);

}  // namespace serac
