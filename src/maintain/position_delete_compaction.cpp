#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "commit/manifest_merge.h"
#include "commit/multi_table_transaction.h"
#include "maintain/live_deletes.h"
#include "maintain/rewrites.h"
#include "modify/delete_files.h"
#include "modify/file_losses.h"
#include "scan/spec_filter.h"
#include "write/row_properties.h"

namespace serac {
namespace {

/// The position deletes of one partition that may be rewritten.
struct Candidates {
  std::vector<DataFile> files{};
  std::set<std::string> paths{};
  int64_t bytes = 0;
  /// The data files that they may name.
  int64_t data_files = 0;
  bool is_due = false;
};

struct Plan {
  std::vector<DataFile> files{};
  std::set<DeleteId> ids{};
  /// Those that one of the files may name.
  std::vector<ScanTask> tasks{};
};

std::map<PartitionId, Candidates> find_candidates(const ScanSource& source, const Expr& filter,
                                                  const RewriteSettings& settings,
                                                  const std::vector<DeleteFile>& deletes,
                                                  std::span<const ScanTask> tasks) {
  const TableMetadata& metadata = *source.table.metadata;
  std::set<DeleteId> needless;
  for (const DataFile& file : needless_deletes(metadata, deletes, tasks)) {
    needless.insert(delete_id(file));
  }
  std::map<int32_t, SpecFilter> filters;
  std::map<PartitionId, Candidates> partitions;
  std::set<DeleteId> ids;
  for (const auto& [file, sequence_number] : deletes) {
    if (file.content != FileContent::PositionDeletes ||
        !can_rewrite_manifests(metadata, file.spec_id) ||
        !filters.try_emplace(file.spec_id, filter, metadata, file.spec_id)
             .first->second.may_match(file.partition)) {
      continue;
    }
    const bool is_due = settings.rewrites_all || needless.contains(delete_id(file)) ||
                        (metadata.format_version >= 3 && !file.is_deletion_vector());
    if (!is_due && !settings.is_of_wrong_size(file.file_size)) continue;
    Candidates& candidates = partitions[partition_id(file)];
    candidates.files.push_back(file);
    candidates.paths.insert(file.path);
    candidates.bytes += stored_bytes(file);
    candidates.is_due |= is_due;
    ids.insert(delete_id(file));
  }
  for (const ScanTask& task : tasks) {
    if (std::ranges::any_of(task.position_deletes,
                            [&](auto& named) { return ids.contains(delete_id(named->file)); })) {
      ++partitions[partition_id(task.file)].data_files;
    }
  }
  return partitions;
}

Plan plan_rewrite(const ScanSource& source, const Expr& filter, const RewriteSettings& settings) {
  const TableMetadata& metadata = *source.table.metadata;
  const std::vector<DeleteFile> deletes = live_deletes(source);
  if (deletes.empty()) return {};
  Plan plan{.tasks = plan_whole_files(source, always(true))};
  const bool per_file = metadata.format_version < 3 && has_deletes_per_file(metadata.properties);
  for (auto& [id, candidates] : find_candidates(source, filter, settings, deletes, plan.tasks)) {
    const int64_t files = std::ssize(candidates.paths);
    const bool would_be_fewer =
        files > (per_file ? candidates.data_files : candidates.bytes / settings.target_bytes + 1);
    if (!candidates.is_due && !(would_be_fewer && settings.is_enough(files, candidates.bytes))) {
      continue;
    }
    for (DataFile& file : candidates.files) {
      if (std::ssize(plan.files) == settings.max_files) break;
      plan.ids.insert(delete_id(file));
      plan.files.push_back(std::move(file));
    }
  }
  std::erase_if(plan.tasks, [&](const ScanTask& task) {
    return std::ranges::none_of(task.position_deletes, [&](const DeleteFilePtr& named) {
      return plan.ids.contains(delete_id(named->file));
    });
  });
  return plan;
}

/// Gives each task the positions that it has in the files that go, and only the files that stay.
void take_positions(const ScanSource& source, DeleteLoader& loader, Plan& plan) {
  source.table.context.runtime->pool.for_each(plan.tasks.size(), [&](size_t i) {
    ScanTask& task = plan.tasks[i];
    ScanTask going{.file = task.file};
    for (DeleteFilePtr& deletes : std::exchange(task.position_deletes, {})) {
      (plan.ids.contains(delete_id(deletes->file)) ? going : task)
          .position_deletes.push_back(std::move(deletes));
    }
    task.except = std::make_shared<const PositionSet>(loader.load_positions(going));
  });
  std::erase_if(plan.tasks, [](const ScanTask& task) { return task.except->size() == 0; });
}

SnapshotEdit rewrite(ScanSource source, const RewriteRequest& request) {
  const RewriteSettings settings(request.options, *source.table.metadata,
                                 FileContent::PositionDeletes);
  Plan plan = plan_rewrite(source, request.filter, settings);
  if (plan.files.empty()) return {};
  const auto sized = std::make_shared<TableMetadata>(*source.table.metadata);
  sized->properties["write.delete.target-file-size-bytes"] = std::to_string(settings.target_bytes);
  source.table.metadata = sized;
  source.version.schema = &sized->schema();

  SnapshotEdit edit{.target = WriteTarget{.branch = request.branch}, .operation = "replace"};
  DeleteLoader loader(source, nullptr);
  take_positions(source, loader, plan);
  edit.removed = std::move(plan.files);
  for (const ScanTask& task : plan.tasks) edit.thinned.push_back(task.file);
  or_remove_added(source.table.context, edit,
                  [&] { write_deletes(source, loader, std::move(plan.tasks), edit); });
  return edit;
}

}  // namespace

RewriteResult compact_position_deletes(Job& job, const RewriteRequest& request) {
  if (request.order) fail(ErrorKind::Invalid, "position deletes have no order to choose");
  RewriteResult result;
  const auto statement = [&](MultiTableTransaction& tables) {
    TableTransaction& transaction = tables.of_existing(job.table.id);
    job.table = transaction.table();
    SnapshotEdit edit = rewrite(job.source(request.branch), request);
    result = {.rewritten_files = std::ssize(edit.removed), .added_files = std::ssize(edit.added)};
    for (const DataFile& file : edit.removed) result.rewritten_bytes += stored_bytes(file);
    for (const DataFile& file : edit.added) result.added_bytes += stored_bytes(file);
    transaction.edit(std::move(edit));
  };
  job.table = run_and_commit(job.catalog, statement, job.stop)->of(job.table.id).table();
  return result;
}

int64_t count_position_deletes_to_compact(const Job& job) {
  const RewriteSettings settings({}, *job.table.metadata, FileContent::PositionDeletes);
  return std::ssize(plan_rewrite(job.source(), always(true), settings).files);
}

}  // namespace serac
