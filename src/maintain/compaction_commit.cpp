#include "maintain/compaction_commit.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/error.h"
#include "base/properties.h"
#include "commit/conflicts.h"
#include "commit/manifest_merge.h"
#include "commit/snapshot_change.h"
#include "maintain/carry_over.h"
#include "maintain/live_deletes.h"
#include "modify/delete_files.h"
#include "modify/file_losses.h"
#include "storage/clean_up.h"

namespace serac {
namespace {

/// What the branch holds at the version that the commit is built on.
struct Present {
  Present(ScanSource now, bool has_moved)
      : source(std::move(now)), deletes(live_deletes(source)), loader(source, nullptr) {
    if (has_moved || !deletes.empty()) tasks = plan_whole_files(source, always(true));
    for (const ScanTask& task : tasks) {
      const auto [entry, is_new] = by_path.emplace(task.file.path, &task);
      if (!is_new) entry->second = nullptr;
    }
  }

  const ScanSource source;
  const std::vector<DeleteFile> deletes;
  DeleteLoader loader;
  std::vector<ScanTask> tasks;
  /// Null for a file that is listed twice.
  std::unordered_map<std::string_view, const ScanTask*> by_path;
};

struct Group : RewrittenGroup {
  /// Of originals: the deleted positions that the copies lack, or that `lost` stands for.
  FilePositions accounted{};
  /// Of copies.
  FilePositions lost{};
  bool has_failed = false;
};

struct Outcome {
  RewriteResult result;
  std::vector<std::string> unused_copies;
};

std::set<DeleteId> position_delete_ids(const ScanTask& task) {
  std::set<DeleteId> ids;
  for (const DeleteFilePtr& deletes : task.position_deletes) ids.insert(delete_id(deletes->file));
  return ids;
}

/// Compares states and not histories, so that it holds after a rollback or an expiry too.
class CompactionChange final : public Change {
 public:
  CompactionChange(ScanSource start, const std::string& branch, const RewriteSettings& settings,
                   std::vector<RewrittenGroup> groups, Outcome& outcome)
      : start_(std::move(start)),
        target_{.branch = branch},
        settings_(settings),
        outcome_(outcome),
        loader_(start_, nullptr) {
    for (RewrittenGroup& group : groups) groups_.emplace_back(std::move(group));
  }

  std::vector<TableUpdate> build(const TableState& table) override {
    discard_attempt();
    check_definition(table);
    const ScanSource now = source_to_change(table, target_, start_.stop);
    const bool has_moved =
        !now.version.snapshot || now.version.snapshot->id != start_.version.snapshot->id;
    Present present(now, has_moved);
    for (Group& group : groups_) {
      try {
        if (has_moved || !group.lost.empty()) catch_up(group, present);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Conflict || !settings_.makes_partial_progress) throw;
        group.has_failed = true;
      }
    }
    SnapshotEdit edit = make_edit(present);
    if (edit.is_empty()) return {};
    snapshot_ = snapshot_change(table, std::move(edit));
    std::vector<TableUpdate> updates = snapshot_->build(table);
    outcome_.result.removed_delete_files =
        integer_property(added_snapshot(updates).summary, "removed-delete-files", 0);
    return updates;
  }

  std::vector<std::string> new_files() const override {
    std::vector<std::string> paths;
    if (snapshot_) paths = snapshot_->new_files();
    for (const Group& group : groups_) {
      for (const DataFile& file : group.copies) paths.push_back(file.path);
    }
    return paths;
  }

  bool is_in(const TableMetadata& metadata) const override {
    return snapshot_ && snapshot_->is_in(metadata);
  }

 private:
  [[noreturn]] void conflict(std::string_view what, const DataFile& file) const {
    fail(ErrorKind::Conflict, "another writer {} '{}' while {} was being compacted", what,
         file.path, start_.table.id.to_string());
  }

  void discard_attempt() {
    if (!snapshot_) return;
    clean_up(*start_.table.context.io, snapshot_->new_files());
    snapshot_ = nullptr;
  }

  void check_definition(const TableState& table) const {
    SnapshotEdit copies{.target = target_};
    if (!groups_.empty()) copies.added.push_back({.spec_id = settings_.spec_id});
    check_for_conflicts(copies, *start_.table.metadata, table);
    if (table.metadata->format_version != start_.table.metadata->format_version) {
      fail(ErrorKind::Conflict, "another writer upgraded {} while it was being compacted",
           table.id.to_string());
    }
  }

  bool changes_spec(const Group& group) const {
    return group.originals[0].file.spec_id != settings_.spec_id;
  }

  /// Of the copies. Equality deletes that are newer apply to them.
  int64_t sequence_number() const {
    return settings_.keeps_sequence_number ? start_.version.snapshot->sequence_number : INT64_MAX;
  }

  /// The copies must lose the same rows to equality deletes as the originals would.
  void check_equality_deletes(const Group& group, const ScanTask& then, const ScanTask& now) const {
    std::set<std::string_view> applied;
    for (const DeleteFile* keys : equality_deletes_of(then)) applied.insert(keys->file.path);
    for (const DeleteFile* keys : equality_deletes_of(now)) {
      if (applied.erase(keys->file.path) > 0) continue;
      const bool is_of_partition =
          keys->file.spec_id == then.file.spec_id && !is_table_wide(keys->file);
      if (keys->sequence_number <= sequence_number() || (changes_spec(group) && is_of_partition)) {
        conflict("deleted rows by key in", then.file);
      }
    }
    if (!applied.empty()) conflict("took back deletes of", then.file);
  }

  bool is_table_wide(const DataFile& keys) const {
    return start_.table.metadata->spec(keys.spec_id).is_unpartitioned();
  }

  void check_no_deletes_await(const Group& group, const Present& present) const {
    std::set<PartitionId> partitions;
    for (const DataFile& copy : group.copies) partitions.insert(partition_id(copy));
    for (const DeleteFile& keys : present.deletes) {
      if (keys.file.content == FileContent::EqualityDeletes &&
          keys.sequence_number > sequence_number() &&
          partitions.contains(partition_id(keys.file)) && !is_table_wide(keys.file)) {
        conflict("deleted rows by key in the new partitions of", group.originals[0].file);
      }
    }
  }

  void catch_up(Group& group, Present& present) {
    if (group.has_failed) return;
    if (present.tasks.empty()) conflict("removed", group.originals[0].file);
    if (changes_spec(group)) check_no_deletes_await(group, present);
    std::vector<ScanTask> deleted_since;
    FilePositions accounted = group.accounted;
    for (const ScanTask& then : group.originals) {
      const auto found = present.by_path.find(then.file.path);
      const ScanTask* now = found == present.by_path.end() ? nullptr : found->second;
      if (now == nullptr || now->sequence_number != then.sequence_number) {
        conflict("removed or rewrote", then.file);
      }
      if (now->file.first_row_id != then.file.first_row_id) conflict("gave row ids to", then.file);
      check_equality_deletes(group, then, *now);

      std::shared_ptr<PositionSet>& known = accounted[then.file.path];
      if (!known && position_delete_ids(then) == position_delete_ids(*now)) continue;
      if (!known) known = std::make_shared<PositionSet>(loader_.load_positions(then));
      const auto all = std::make_shared<PositionSet>(present.loader.load_positions(*now));
      const auto fresh = std::make_shared<PositionSet>();
      fresh->add(*all);
      fresh->remove(*known);
      if (all->size() - fresh->size() != known->size()) conflict("took back deletes of", then.file);
      known = all;
      if (fresh->size() > 0) deleted_since.emplace_back(then).only = fresh;
    }
    if (!deleted_since.empty()) {
      find_copies(start_, group, std::move(deleted_since), group.lost);
    }
    group.accounted = std::move(accounted);
  }

  SnapshotEdit make_edit(Present& present) {
    SnapshotEdit edit{.target = target_, .operation = "replace"};
    outcome_ = {};
    RewriteResult& result = outcome_.result;
    std::vector<ScanTask> copies;
    for (const Group& group : groups_) {
      if (group.has_failed) {
        result.failed_files += std::ssize(group.originals);
        for (const DataFile& file : group.copies) outcome_.unused_copies.push_back(file.path);
        continue;
      }
      for (const ScanTask& task : group.originals) {
        edit.removed.push_back(task.file);
        ++result.rewritten_files;
        result.rewritten_bytes += task.file.file_size;
      }
      for (const DataFile& file : group.copies) {
        // This change answers for them, since they outlast each attempt's snapshot.
        edit.adopted.push_back(file);
        if (settings_.keeps_sequence_number)
          edit.kept_sequence_numbers[file.path] = sequence_number();
        copies.push_back({.file = file, .sequence_number = sequence_number()});
        if (group.lost.contains(file.path)) copies.back().except = group.lost.at(file.path);
        ++result.added_files;
        result.added_bytes += file.file_size;
      }
    }
    drop_needless_deletes(present, copies, edit);
    std::erase_if(copies, [](const ScanTask& task) { return !task.except; });
    if (copies.empty()) return edit;
    or_remove_added(present.source.table.context, edit, [&] {
      write_deletes(present.source, present.loader, std::move(copies), edit);
    });
    return edit;
  }

  static void drop_needless_deletes(const Present& present, std::span<const ScanTask> copies,
                                    SnapshotEdit& edit) {
    if (present.deletes.empty()) return;
    const TableMetadata& metadata = *present.source.table.metadata;
    std::set<std::string> gone;
    for (const DataFile& file : edit.removed) gone.insert(file.path);
    std::vector<ScanTask> staying;
    for (const ScanTask& task : present.tasks) {
      if (!gone.contains(task.file.path)) staying.push_back(task);
    }
    for (DataFile& file : needless_deletes(metadata, present.deletes, staying, copies)) {
      if (can_rewrite_manifests(metadata, file.spec_id)) edit.removed.push_back(std::move(file));
    }
  }

  const ScanSource start_;
  const WriteTarget target_;
  const RewriteSettings& settings_;
  Outcome& outcome_;
  DeleteLoader loader_;
  std::vector<Group> groups_;
  /// Of the last attempt.
  std::unique_ptr<Change> snapshot_;
};

}  // namespace

RewriteResult commit_compaction(Job& job, const ScanSource& start, const std::string& branch,
                                const RewriteSettings& settings,
                                std::vector<RewrittenGroup> groups) {
  Outcome outcome;
  job.commit(
      std::make_unique<CompactionChange>(start, branch, settings, std::move(groups), outcome));
  clean_up(*job.table.context.io, outcome.unused_copies);
  return outcome.result;
}

}  // namespace serac
