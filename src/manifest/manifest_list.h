#pragma once

#include <memory>
#include <vector>

#include "manifest/manifest.h"
#include "spec/table_update.h"
#include "storage/context.h"

namespace serac {

/// A snapshot's manifests, which writers keep newest first.
using ManifestList = std::vector<ManifestFile>;

/// Cached. A null snapshot has no manifests.
std::shared_ptr<const ManifestList> read_manifest_list(const Context& context,
                                                       const TableMetadata& metadata,
                                                       const SnapshotPtr& snapshot);

/// From storage, and not into the cache.
ManifestList read_manifest_list_anew(const Context& context, const TableMetadata& metadata,
                                     const Snapshot& snapshot);

/// Writes snapshot.manifest_list. The manifests have all that the format version requires. For an
/// encrypted table it sets snapshot.key_id, and returns the updates that add the key.
std::vector<TableUpdate> write_manifest_list(const Context& context, const TableMetadata& metadata,
                                             Snapshot& snapshot, const ManifestList& manifests);

}  // namespace serac
