#include "follow/backlog.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "scan/snapshot_files.h"

namespace serac::following {
namespace {

constexpr std::string_view kStartAnew =
    "remove any checkpoint, and pass --with-existing to send all of the table's rows again";

Step::Rows rows_to_send(const Snapshot& snapshot, bool with_deletes) {
  // Whatever its operation: PyIceberg's expiry takes the parent out of the oldest that it keeps.
  if (!snapshot.parent_id) return Step::Rows::All;
  const std::string_view operation = operation_of(snapshot);
  if (operation == "append") return Step::Rows::Appended;
  if (operation == "replace" || (operation == "delete" && !with_deletes)) return Step::Rows::None;
  return Step::Rows::Changed;
}

/// `history` is that of main, newest first, and does not lead back to the position.
[[noreturn]] void fail_off_history(const TableState& table, std::optional<int64_t> position,
                                   const std::vector<SnapshotPtr>& history) {
  const std::string name = table.id.to_string();
  if (!position) {
    fail(ErrorKind::NotFound, "the first snapshots of {} expired before they were sent: {}", name,
         kStartAnew);
  }
  const SnapshotPtr reached = table.metadata->find_snapshot(*position);
  if (!reached) {
    fail(ErrorKind::NotFound,
         "{} has no snapshot {} to go on from: if it has expired, what followed it is lost; {}",
         name, *position, kStartAnew);
  }
  const std::vector<SnapshotPtr> sent = ancestors_of(*table.metadata, reached);
  if (const auto fork = std::ranges::find_first_of(sent, history); fork != sent.end()) {
    fail(ErrorKind::Conflict,
         "snapshot {0} is not in the history of {1}, which was rolled back or never held it: undo "
         "what was sent after snapshot {2}, remove any checkpoint, and pass --from-snapshot {2}",
         *position, name, (*fork)->id);
  }
  if (!history.empty() && history.back()->parent_id) {
    fail(ErrorKind::NotFound, "snapshots of {} between {} and {} have expired: {}", name, *position,
         history.back()->id, kStartAnew);
  }
  fail(ErrorKind::Conflict,
       "snapshot {} is not in the history of {}, which was replaced or has lost its past: {}",
       *position, name, kStartAnew);
}

}  // namespace

std::vector<Step> backlog_of(const TableState& table, const Position& position, bool with_deletes) {
  const TableMetadata& metadata = *table.metadata;
  const std::optional<int64_t> start = position.snapshot_id;
  const std::vector<SnapshotPtr> history = ancestors_of(metadata, metadata.current_snapshot());
  const auto reached = std::ranges::find(history, start, &Snapshot::id);
  const bool is_kept = reached != history.end();
  // The position's own snapshot may have expired, as long as none after it has.
  const bool precedes_history = history.empty() ? !start : history.back()->parent_id == start;
  if (!is_kept && (!precedes_history || position.owes_existing)) {
    fail_off_history(table, start, history);
  }

  std::vector<Step> steps;
  if (position.owes_existing) steps.emplace_back(*reached, Step::Rows::All);
  for (const SnapshotPtr& snapshot : std::views::reverse(std::span(history.begin(), reached))) {
    steps.emplace_back(snapshot, rows_to_send(*snapshot, with_deletes));
  }
  if (!is_kept && !steps.empty() && steps.front().rows == Step::Rows::Changed) {
    fail(ErrorKind::NotFound,
         "snapshot {} of {} has expired, so what snapshot {} changed in it is not known: {}",
         *start, table.id.to_string(), steps.front().snapshot->id, kStartAnew);
  }
  return steps;
}

}  // namespace serac::following
