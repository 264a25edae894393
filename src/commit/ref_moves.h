#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "commit/change.h"

// Changes that move a branch to a snapshot that exists. Each is asked for on `table`, and conflicts
// with a later commit that it would take off the branch.

namespace serac {

/// To an ancestor of the current snapshot.
std::unique_ptr<Change> roll_back(const TableState& table, int64_t snapshot_id);
/// To the last ancestor that was made before that time.
std::unique_ptr<Change> roll_back_to_time(const TableState& table, int64_t timestamp_ms);
/// To any snapshot.
std::unique_ptr<Change> set_current_snapshot(const TableState& table, int64_t snapshot_id);
/// To where the ref `to` is now. Creates the branch if it is missing.
std::unique_ptr<Change> fast_forward(const TableState& table, std::string branch,
                                     std::string_view to);

/// Keeps the branch's retention.
update::SetRef branch_moved_to(const TableMetadata& metadata, std::string_view branch,
                               int64_t snapshot_id);

/// Runs `build` for a change that was asked for on `asked_on`. A refusal on another version is
/// another writer's doing, and so becomes a conflict.
std::vector<TableUpdate> build_or_conflict(const MetadataPtr& asked_on, const TableState& table,
                                           const BuildUpdates& build);

}  // namespace serac
