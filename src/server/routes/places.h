#pragma once

#include "server/routes/route.h"

// Where a user may put files, and have them read. Beyond the allowed locations, a user who cannot
// write everywhere is kept to the namespace's folder, and out of the folders of others' tables.

namespace serac::server {

/// The folder of its name, with a suffix if another table has or had files there.
std::string new_location(const Exchange& exchange, const TableId& id);

void require_place(const Exchange& exchange, const Namespace& space, std::string_view location);
/// For the folders that a table's or view's properties name.
void require_folders(const Exchange& exchange, const Namespace& space,
                     const Properties& properties);
/// For all that the updates name. A null base is a new table.
void require_places(const Exchange& exchange, const TableCommit& commit, const TableMetadata* base);
/// For all that a metadata file names.
void require_places(const Exchange& exchange, const Namespace& space,
                    const TableMetadata& metadata);

/// Refuses a snapshot that leads to the manifests of a table that the user may not read.
void require_readable_manifests(const Exchange& exchange, const TableState& table,
                                std::span<const SnapshotPtr> snapshots);

}  // namespace serac::server
