#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/table_state.h"
#include "commit/snapshot_edit.h"
#include "manifest/manifest_list.h"

namespace serac {

/// Replaces those of a parent's manifests that hold a file which the edit removes, or a delete file
/// that then applies to nothing, and returns all these files. Throws ErrorKind::Conflict if one
/// that the edit removes or thins is not there. `new_path` is as in merge_manifests().
std::vector<DataFile> remove_from_manifests(const TableState& table, const SnapshotEdit& edit,
                                            int64_t snapshot_id, ManifestList& manifests,
                                            const std::function<std::string()>& new_path);

}  // namespace serac
