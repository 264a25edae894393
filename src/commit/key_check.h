#pragma once

#include <memory>

#include "commit/change.h"
#include "commit/snapshot_edit.h"

namespace serac {

/// Null unless the table enforces its primary key and the edit adds rows. Otherwise it must
/// directly follow the edit's snapshot, and throws on any version where that makes a key repeat.
std::unique_ptr<Change> key_check(const TableState& table, const SnapshotEdit& edit);

}  // namespace serac
