#pragma once

#include <functional>

#include "catalog/table_state.h"
#include "manifest/manifest_list.h"

namespace serac {

/// Partition values can be written again only if their types are known.
bool can_rewrite_manifests(const TableMetadata& metadata, int32_t spec_id);

/// Joins a parent's small manifests, as the commit.manifest.* properties ask, given that the commit
/// adds `added` more. Files keep their order, sequence numbers and row ids. `new_path` names each
/// file that is written, and is called from one thread.
ManifestList merge_manifests(const TableState& table, const ManifestList& manifests, size_t added,
                             int64_t snapshot_id, const std::function<std::string()>& new_path);

}  // namespace serac
