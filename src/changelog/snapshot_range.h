#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "catalog/table_state.h"

namespace serac {

/// The ancestors of `last` that came after a snapshot, or all of them, oldest first. Throws unless
/// they follow from it, or from the empty table, without a gap.
std::vector<SnapshotPtr> snapshots_after(const TableState& table, std::optional<int64_t> after,
                                         const SnapshotPtr& last);

/// What a reader of the history that ends in `last` had seen at that time. Null if that was the
/// empty table. On main it goes by when snapshots became current, and elsewhere by when they were
/// made.
SnapshotPtr snapshot_seen_at(const TableState& table, const SnapshotPtr& last, bool is_on_main,
                             int64_t timestamp_ms);

}  // namespace serac
