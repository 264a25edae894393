#include "maintain/retention.h"

#include <unordered_set>

#include "base/error.h"
#include "base/properties.h"
#include "scan/snapshot_files.h"

namespace serac {

Expired apply_retention(const TableMetadata& metadata, const ExpiryOptions& options,
                        int64_t now_ms) {
  constexpr int64_t kFiveDaysMs = 432'000'000;
  const Properties& properties = metadata.properties;
  const int64_t older_than = options.older_than_ms.value_or(
      now_ms - integer_property(properties, "history.expire.max-snapshot-age-ms", kFiveDaysMs));
  const int64_t retain_last = options.retain_last.value_or(
      integer_property(properties, "history.expire.min-snapshots-to-keep", 1));
  const int64_t max_ref_age =
      integer_property(properties, "history.expire.max-ref-age-ms", INT64_MAX);
  if (options.retain_last.value_or(1) < 1) {
    fail(ErrorKind::Invalid, "retain_last must be at least 1, not {}", retain_last);
  }

  Expired expired{.snapshots = {options.snapshot_ids.begin(), options.snapshot_ids.end()}};
  std::unordered_set<int64_t> kept;
  std::unordered_set<int64_t> in_a_history;
  for (const auto& [name, ref] : metadata.refs) {
    const SnapshotPtr head = metadata.find_snapshot(ref.snapshot_id);
    if (name != kMainBranch && !options.only_ids &&
        now_ms - head->timestamp_ms > ref.max_ref_age_ms.value_or(max_ref_age)) {
      expired.refs.push_back(name);
      continue;
    }
    if (expired.snapshots.contains(head->id)) {
      fail(ErrorKind::Invalid, "snapshot {} cannot expire while '{}' is at it", head->id, name);
    }
    kept.insert(head->id);
    if (ref.is_tag) continue;
    const int64_t limit = ref.max_snapshot_age_ms ? now_ms - *ref.max_snapshot_age_ms : older_than;
    int64_t to_keep = ref.min_snapshots_to_keep ? *ref.min_snapshots_to_keep : retain_last;
    bool keeps = true;
    for (const SnapshotPtr& snapshot : ancestors_of(metadata, head)) {
      keeps = keeps && (to_keep-- > 0 || snapshot->timestamp_ms >= limit);
      (keeps ? kept : in_a_history).insert(snapshot->id);
    }
  }
  if (options.only_ids) return expired;
  for (const SnapshotPtr& snapshot : metadata.snapshots) {
    if (kept.contains(snapshot->id)) continue;
    if (in_a_history.contains(snapshot->id) || snapshot->timestamp_ms < older_than) {
      expired.snapshots.insert(snapshot->id);
    }
  }
  return expired;
}

}  // namespace serac
