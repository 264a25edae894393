#pragma once

#include <memory>

#include "commit/change.h"
#include "commit/snapshot_edit.h"

namespace serac {

/// A snapshot that makes an edit, which was worked out on `table`. An edit with no files and no
/// operation adds none, and only checks what it read.
std::unique_ptr<Change> snapshot_change(const TableState& table, SnapshotEdit edit);

}  // namespace serac
