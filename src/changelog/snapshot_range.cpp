#include "changelog/snapshot_range.h"

#include <algorithm>

#include "base/error.h"
#include "scan/snapshot_files.h"
#include "spec/time_text.h"

namespace serac {
namespace {

void check_is_whole(const TableState& table, const std::vector<SnapshotPtr>& ancestors) {
  if (ancestors.empty() || !ancestors.back()->parent_id) return;
  fail(ErrorKind::NotFound,
       "the history of {0} before snapshot {1} has expired: read the table as of {1}, and then "
       "what came after it",
       table.id.to_string(), ancestors.back()->id);
}

/// Whether main may have held a snapshot at that time, which is before the first entry of its log.
/// Expiry cuts the log, and leaves no trace but a sequence number that no snapshot has.
bool may_have_lost_log(const TableMetadata& metadata, int64_t timestamp_ms) {
  int64_t numbered = 0;
  for (const SnapshotPtr& snapshot : metadata.snapshots) {
    if (snapshot->sequence_number > 0) {
      ++numbered;
    } else if (snapshot->timestamp_ms <= timestamp_ms) {
      return true;
    }
  }
  return numbered < metadata.last_sequence_number;
}

}  // namespace

std::vector<SnapshotPtr> snapshots_after(const TableState& table, std::optional<int64_t> after,
                                         const SnapshotPtr& last) {
  std::vector<SnapshotPtr> snapshots = ancestors_of(*table.metadata, last);
  if (after && !table.metadata->find_snapshot(*after)) {
    fail(ErrorKind::NotFound,
         "{} has no snapshot {} to start after: if it has expired, read the whole table again",
         table.id.to_string(), *after);
  }
  const auto start = std::ranges::find(snapshots, after, &Snapshot::id);
  if (start == snapshots.end()) {
    const bool is_later =
        after && !snapshots.empty() &&
        table.metadata->find_snapshot(*after)->timestamp_ms >= snapshots.back()->timestamp_ms;
    if (!is_later) check_is_whole(table, snapshots);
    if (after) {
      fail(ErrorKind::Invalid, "snapshot {} of {} is not an ancestor of {}", *after,
           table.id.to_string(), last ? std::format("snapshot {}", last->id) : "the empty table");
    }
  }
  snapshots.erase(start, snapshots.end());
  std::ranges::reverse(snapshots);
  return snapshots;
}

SnapshotPtr snapshot_seen_at(const TableState& table, const SnapshotPtr& last, bool is_on_main,
                             int64_t timestamp_ms) {
  const TableMetadata& metadata = *table.metadata;
  const auto& log = metadata.snapshot_log;
  const bool goes_by_log = is_on_main && !log.empty();
  if (goes_by_log && log.front().timestamp_ms <= timestamp_ms) {
    return version_as_of(metadata, timestamp_ms).snapshot;
  }
  const std::vector<SnapshotPtr> ancestors = ancestors_of(metadata, last);
  const auto made = std::ranges::find_if(ancestors, [&](const SnapshotPtr& snapshot) {
    return snapshot->timestamp_ms <= timestamp_ms;
  });
  if (!goes_by_log && made != ancestors.end()) return *made;
  check_is_whole(table, ancestors);
  if (goes_by_log && may_have_lost_log(metadata, timestamp_ms)) {
    fail(ErrorKind::NotFound,
         "what {} held before {} is not known, as snapshots may have expired: give a snapshot's "
         "id, or read the whole table again",
         table.id.to_string(), format_ms(log.front().timestamp_ms));
  }
  return nullptr;
}

}  // namespace serac
