#pragma once

#include "catalog/table_state.h"
#include "commit/snapshot_edit.h"

namespace serac {

/// Throws ErrorKind::Conflict, naming the snapshot where there is one, unless an edit that was
/// worked out on `then` is still right on `now`.
void check_for_conflicts(const SnapshotEdit& edit, const TableMetadata& then,
                         const TableState& now);

}  // namespace serac
