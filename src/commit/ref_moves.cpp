#include "commit/ref_moves.h"

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "scan/snapshot_files.h"
#include "spec/time_text.h"

namespace serac {
namespace {

enum class Direction : uint8_t { Back, Forward, Any };

struct Move {
  std::string branch;
  int64_t snapshot_id = 0;
  Direction direction = Direction::Any;
};

std::unordered_set<int64_t> ancestor_ids(const TableMetadata& metadata, SnapshotPtr snapshot) {
  std::unordered_set<int64_t> ids;
  for (const SnapshotPtr& ancestor : ancestors_of(metadata, std::move(snapshot))) {
    ids.insert(ancestor->id);
  }
  return ids;
}

void check_is_branch(const Move& move, const TableMetadata& then, const TableState& table) {
  const auto ref = table.metadata->refs.find(move.branch);
  if (ref == table.metadata->refs.end()) {
    if (move.branch.empty()) fail(ErrorKind::Invalid, "a branch needs a name");
    if (then.refs.contains(move.branch)) {
      fail(ErrorKind::NotFound, "the table has no branch '{}'", move.branch);
    }
  } else if (ref->second.is_tag) {
    fail(ErrorKind::Invalid, "'{}' is a tag, and only a branch can be moved", move.branch);
  }
}

std::vector<TableUpdate> build_move(const Move& move, const TableMetadata& then,
                                    const TableState& table) {
  const TableMetadata& metadata = *table.metadata;
  const std::string name = table.id.to_string();
  const SnapshotPtr target = version_by_id(metadata, move.snapshot_id).snapshot;
  check_is_branch(move, then, table);
  const SnapshotPtr head = metadata.find_ref(move.branch);
  if (head == target) return {};

  if (move.direction == Direction::Back && !ancestor_ids(metadata, head).contains(target->id)) {
    fail(ErrorKind::Invalid,
         "cannot roll {} back to snapshot {}, which is not an ancestor of the current one; "
         "set_current_snapshot takes any",
         name, target->id);
  }
  const std::unordered_set<int64_t> staying = ancestor_ids(metadata, target);
  if (move.direction == Direction::Forward && head && !staying.contains(head->id)) {
    fail(ErrorKind::Invalid,
         "cannot fast-forward '{}' of {}: its snapshot {} is not an ancestor of snapshot {}",
         move.branch, name, head->id, target->id);
  }
  const std::unordered_set<int64_t> seen = ancestor_ids(then, then.find_ref(move.branch));
  for (const SnapshotPtr& snapshot : ancestors_of(metadata, head)) {
    if (staying.contains(snapshot->id) || seen.contains(snapshot->id)) continue;
    fail(ErrorKind::Conflict,
         "conflict with snapshot {} of {}, which came meanwhile and would be discarded by moving "
         "'{}' to snapshot {}",
         snapshot->id, name, move.branch, target->id);
  }
  return {branch_moved_to(metadata, move.branch, target->id)};
}

std::unique_ptr<Change> move_branch(const TableState& table, Move move) {
  return metadata_change([then = table.metadata, move = std::move(move)](const TableState& now) {
    return build_or_conflict(then, now,
                             [&](const TableState&) { return build_move(move, *then, now); });
  });
}

}  // namespace

update::SetRef branch_moved_to(const TableMetadata& metadata, std::string_view branch,
                               int64_t snapshot_id) {
  const auto known = metadata.refs.find(branch);
  SnapshotRef ref = known == metadata.refs.end() ? SnapshotRef{} : known->second;
  ref.snapshot_id = snapshot_id;
  return {std::string(branch), ref};
}

std::vector<TableUpdate> build_or_conflict(const MetadataPtr& asked_on, const TableState& table,
                                           const BuildUpdates& build) {
  try {
    return build(table);
  } catch (const Error& error) {
    const bool is_refusal =
        error.kind() == ErrorKind::Invalid || error.kind() == ErrorKind::NotFound;
    if (!is_refusal || table.metadata == asked_on) throw;
    fail(ErrorKind::Conflict, "another writer changed {} meanwhile: {}", table.id.to_string(),
         std::string_view(error.what()));
  }
}

std::unique_ptr<Change> roll_back(const TableState& table, int64_t snapshot_id) {
  return move_branch(table, Move{std::string(kMainBranch), snapshot_id, Direction::Back});
}

std::unique_ptr<Change> roll_back_to_time(const TableState& table, int64_t timestamp_ms) {
  const auto ancestors = ancestors_of(*table.metadata, table.metadata->current_snapshot());
  for (const SnapshotPtr& snapshot : ancestors) {
    if (snapshot->timestamp_ms < timestamp_ms) return roll_back(table, snapshot->id);
  }
  fail(
      ErrorKind::NotFound, "{} has no snapshot from before {} to roll back to{}",
      table.id.to_string(), format_ms(timestamp_ms),
      ancestors.empty() ? "" : "; its oldest is from " + format_ms(ancestors.back()->timestamp_ms));
}

std::unique_ptr<Change> set_current_snapshot(const TableState& table, int64_t snapshot_id) {
  return move_branch(table, Move{std::string(kMainBranch), snapshot_id, Direction::Any});
}

std::unique_ptr<Change> fast_forward(const TableState& table, std::string branch,
                                     std::string_view to) {
  const SnapshotPtr target = table.metadata->find_ref(to);
  if (!target) fail(ErrorKind::NotFound, "the table has no branch or tag '{}'", to);
  return move_branch(table, Move{std::move(branch), target->id, Direction::Forward});
}

}  // namespace serac
