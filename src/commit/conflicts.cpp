#include "commit/conflicts.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.h"
#include "commit/encryption_changes.h"
#include "scan/snapshot_files.h"
#include "scan/spec_filter.h"
#include "spec/evolution.h"

namespace serac {
namespace {

std::optional<int64_t> head_of(const TableMetadata& metadata, const WriteTarget& target) {
  const SnapshotPtr head = version_to_change(metadata, target).snapshot;
  return head ? std::optional(head->id) : std::nullopt;
}

/// A transaction's own snapshots keep their ids when they are built again.
bool was_built_again(const Snapshot& then, const Snapshot& now) {
  return then.manifest_list != now.manifest_list;
}

/// The ancestors of the branch's head that the edit has not seen, oldest first.
std::vector<SnapshotPtr> unseen_snapshots(const WriteTarget& target, const TableMetadata& then,
                                          const TableState& table) {
  const TableMetadata& now = *table.metadata;
  const std::optional<int64_t> head = head_of(now, target);
  std::optional<int64_t> seen = head_of(then, target);
  std::vector<SnapshotPtr> unseen;
  std::optional<int64_t> id = head;
  // Damaged metadata may hold a cycle.
  for (size_t steps = 0; steps <= now.snapshots.size(); ++steps) {
    const SnapshotPtr snapshot = id ? now.find_snapshot(*id) : nullptr;
    if (id == seen) {
      const SnapshotPtr known = id ? then.find_snapshot(*id) : nullptr;
      if (!snapshot || !known || !was_built_again(*known, *snapshot)) {
        std::ranges::reverse(unseen);
        return unseen;
      }
      seen = known->parent_id;
    } else if (snapshot) {
      unseen.push_back(snapshot);
    } else {
      break;
    }
    id = snapshot->parent_id;
  }
  fail(ErrorKind::Conflict,
       "another writer moved '{}' of {} to {}, which is not known to follow from what was read",
       target.branch, table.id.to_string(),
       head ? std::format("snapshot {}", *head) : "no snapshot");
}

/// The data files that an edit takes rows from.
class TouchedFiles {
 public:
  explicit TouchedFiles(const SnapshotEdit& edit) {
    for (const auto* files : {&edit.removed, &edit.thinned}) {
      for (const DataFile& file : *files) {
        if (file.content != FileContent::Data) continue;
        paths_.insert(file.path);
        by_partition_[partition_id(file)].insert(file.path);
      }
    }
  }

  bool contains(const std::string& path) const { return paths_.contains(path); }

  bool may_lose_rows_to(const DataFile& deletes, const TableMetadata& metadata) const {
    if (deletes.referenced_data_file) return contains(*deletes.referenced_data_file);
    const bool by_key = deletes.content == FileContent::EqualityDeletes;
    if (by_key && metadata.spec(deletes.spec_id).is_unpartitioned()) return !paths_.empty();
    const auto paths = by_partition_.find(partition_id(deletes));
    if (paths == by_partition_.end()) return false;
    const ColumnMetrics* named = by_key ? nullptr : deletes.find_metrics(kDeleteFilePathId);
    if (named == nullptr) return true;
    const auto first = paths->second.lower_bound(named->lower.value_or(""));
    return first != paths->second.end() && (!named->upper || *first <= *named->upper);
  }

 private:
  std::set<std::string_view> paths_;
  std::map<PartitionId, std::set<std::string_view>> by_partition_;
};

/// Tells whether a file may hold, or delete, a row that an edit read.
class ReadFiles {
 public:
  ReadFiles(const RowsRead& read, const TableMetadata& metadata)
      : read_(read), metadata_(metadata) {}

  bool may_include(const DataFile& file) {
    if (const auto& partitions = read_.partitions) {
      const auto first_of_spec = partitions->lower_bound({file.spec_id, ""});
      const bool knows_spec =
          first_of_spec != partitions->end() && first_of_spec->first == file.spec_id;
      if (knows_spec && !partitions->contains(partition_id(file))) return false;
    }
    const SpecFilter& filter =
        filters_.try_emplace(file.spec_id, read_.filter, metadata_, file.spec_id).first->second;
    return filter.may_match(file.partition) && may_match_metrics(read_.filter, file);
  }

 private:
  const RowsRead& read_;
  const TableMetadata& metadata_;
  std::map<int32_t, SpecFilter> filters_;
};

void check_snapshots(const SnapshotEdit& edit, std::span<const SnapshotPtr> snapshots,
                     const TableState& table) {
  const TouchedFiles touched(edit);
  std::optional<ReadFiles> read;
  std::vector<int32_t> metrics;
  if (edit.read) {
    read.emplace(*edit.read, *table.metadata);
    metrics = referenced_fields(edit.read->filter);
  }
  metrics.push_back(kDeleteFilePathId);

  for (const SnapshotPtr& snapshot : snapshots) {
    const bool keeps_rows = operation_of(*snapshot) == "replace";
    for (const ManifestEntry& entry : files_changed_by(table, snapshot, metrics)) {
      const DataFile& file = entry.file;
      const auto conflict = [&](std::string_view what) {
        fail(ErrorKind::Conflict, "conflict with snapshot {} of {}, which {} ('{}')", snapshot->id,
             table.id.to_string(), what, file.path);
      };
      const bool is_data = file.content == FileContent::Data;
      if (is_data && !entry.is_live() && touched.contains(file.path)) {
        conflict("removed or rewrote a file that this change takes rows from");
      }
      if (!is_data && entry.is_live() && touched.may_lose_rows_to(file, *table.metadata)) {
        conflict("deleted rows where this change takes rows from");
      }
      const bool adds_rows = is_data == entry.is_live();
      if (read && !keeps_rows && (adds_rows ? is_data : edit.read->minds_deletes) &&
          read->may_include(file)) {
        conflict(adds_rows ? "may have added rows that this change should have seen"
                           : "may have deleted rows that this change read");
      }
    }
  }
}

/// Row ids and sequence numbers are settled at commit, so copies of unsettled ones hold only while
/// no other snapshot comes first. That may be a new one on any branch, even if it has since
/// expired, or an old one to which this branch was moved.
void check_lineage(const SnapshotEdit& edit, const TableMetadata& then,
                   std::span<const SnapshotPtr> unseen, const TableState& table) {
  const TableMetadata& now = *table.metadata;
  int64_t first_unsettled = INT64_MAX;
  bool is_renumbered = false;
  for (const SnapshotPtr& own : std::views::reverse(then.snapshots)) {
    const SnapshotPtr again = now.find_snapshot(own->id);
    if (!again || !was_built_again(*own, *again)) break;
    first_unsettled = own->first_row_id.value_or(first_unsettled);
    is_renumbered |= again->sequence_number != own->sequence_number;
  }
  const auto snapshots = std::views::reverse(now.snapshots);
  const auto newest = std::ranges::find_if(
      snapshots, [&](const SnapshotPtr& snapshot) { return !then.find_snapshot(snapshot->id); });
  SnapshotPtr rival = newest == snapshots.end() ? nullptr : *newest;
  if (!unseen.empty()) rival = unseen.back();
  if (!rival && !is_renumbered) return;
  for (const auto* files : {&edit.removed, &edit.thinned}) {
    for (const DataFile& file : *files) {
      if (file.content != FileContent::Data) continue;
      if (file.first_row_id && *file.first_row_id < first_unsettled) continue;
      fail(ErrorKind::Conflict,
           "conflict with {} of {}, which settled the row ids of rows that this change rewrites",
           rival ? std::format("snapshot {}", rival->id) : "an expired snapshot",
           table.id.to_string());
    }
  }
}

void check_schema(const TableMetadata& written_for, const TableState& table) {
  const Schema& then = written_for.schema();
  const Schema& now = table.metadata->schema();
  if (then == now) return;
  if (const auto column = newly_required_column(then, now)) {
    fail(ErrorKind::Conflict, "another writer made the column {} of {} required meanwhile", *column,
         table.id.to_string());
  }
  const bool shares_a_column = std::ranges::any_of(
      now.fields, [&](const Field& field) { return find_field(then.fields, field.id) != nullptr; });
  if (!shares_a_column) {
    fail(ErrorKind::Conflict, "another writer replaced {} meanwhile", table.id.to_string());
  }
}

/// New files name columns, specs and sort orders by id. Ids that the transaction itself assigned
/// may go to another writer's, if that commits first.
void check_ids(const SnapshotEdit& edit, const TableMetadata& then, const TableState& table) {
  const TableMetadata& now = *table.metadata;
  const auto same_schema = [&](const auto& schema) {
    return schema->fields == then.schema().fields;
  };
  const auto has_spec = [&](const DataFile& file) {
    return std::ranges::contains(now.specs, then.spec(file.spec_id));
  };
  if (std::ranges::none_of(now.schemas, same_schema) ||
      !std::ranges::all_of(edit.added, has_spec) ||
      !std::ranges::contains(now.sort_orders, then.sort_order())) {
    fail(ErrorKind::Conflict, "another writer changed the columns or layout of {} meanwhile",
         table.id.to_string());
  }
}

}  // namespace

void check_for_conflicts(const SnapshotEdit& edit, const TableMetadata& then,
                         const TableState& now) {
  const TableMetadata& metadata = *now.metadata;
  if (&then == &metadata) return;
  const std::string& branch = edit.target.branch;
  if (const auto ref = metadata.refs.find(branch);
      ref != metadata.refs.end() ? ref->second.is_tag
                                 : branch != kMainBranch && then.refs.contains(branch)) {
    fail(ErrorKind::Conflict, "another writer dropped the branch '{}' of {} meanwhile", branch,
         now.id.to_string());
  }
  check_schema(then, now);
  if (!edit.added.empty()) {
    check_ids(edit, then, now);
    check_encrypted_alike(then, now);
  }

  const bool takes_rows = !edit.removed.empty() || !edit.thinned.empty();
  if (takes_rows && then.format_version != metadata.format_version) {
    fail(ErrorKind::Conflict, "another writer upgraded {} to format version {} meanwhile",
         now.id.to_string(), metadata.format_version);
  }
  if (!takes_rows && !edit.read) return;
  const std::vector<SnapshotPtr> unseen = unseen_snapshots(edit.target, then, now);
  check_snapshots(edit, unseen, now);
  if (edit.copies_lineage && metadata.format_version >= 3) check_lineage(edit, then, unseen, now);
}

}  // namespace serac
