#include <algorithm>
#include <span>

#include "base/error.h"
#include "maintain/compaction_commit.h"
#include "maintain/compaction_plan.h"
#include "maintain/group_rewrites.h"
#include "maintain/rewrites.h"
#include "modify/rewrite.h"

namespace serac {
namespace {

FileLayout layout_for(const TableMetadata& metadata, const RewriteRequest& request,
                      const RewriteSettings& settings) {
  FileLayout layout = layout_with_lineage(metadata);
  layout.spec_id = settings.spec_id;
  layout.properties = settings.file_properties;
  if (!request.order) return layout;
  layout.sort_fields = request.order->fields;
  layout.z_order = request.order->z_order;
  const auto known =
      std::ranges::find(metadata.sort_orders, layout.sort_fields, &SortOrder::fields);
  layout.sort_order_id = known == metadata.sort_orders.end() ? 0 : known->id;
  return layout;
}

void add(const RewriteResult& part, RewriteResult& total) {
  for (const auto count : {&RewriteResult::rewritten_files, &RewriteResult::rewritten_bytes,
                           &RewriteResult::added_files, &RewriteResult::added_bytes,
                           &RewriteResult::failed_files, &RewriteResult::removed_delete_files}) {
    total.*count += part.*count;
  }
}

/// Under partial progress it throws no conflict, unless too many commits fail.
RewriteResult compact_once(Job& job, const RewriteRequest& request,
                           const RewriteSettings& settings) {
  const ScanSource start = job.source(request.branch);
  if (!start.version.snapshot) return {};
  const FileLayout layout = layout_for(*start.table.metadata, request, settings);
  std::vector<FileGroup> groups = plan_compaction(start, request.filter, settings);
  const auto commit = [&](std::span<FileGroup> some) {
    return commit_compaction(
        job, start, request.branch, settings,
        copy_groups(start, layout, settings.max_at_once, request.workers, some));
  };
  if (!settings.makes_partial_progress || groups.empty()) return commit(groups);

  RewriteResult total;
  int64_t failed_commits = 0;
  // The first commit after an upgrade gives every file row ids, which later copies would lack.
  const bool awaits_row_ids =
      start.table.metadata->format_version >= 3 && !start.version.snapshot->first_row_id;
  const size_t per_commit = (groups.size() - 1) / (awaits_row_ids ? 1 : settings.max_commits) + 1;
  for (size_t first = 0; first < groups.size(); first += per_commit) {
    const auto some = std::span(groups).subspan(first, std::min(per_commit, groups.size() - first));
    RewriteResult part;
    for (const FileGroup& group : some) part.failed_files += std::ssize(group.tasks);
    try {
      part = commit(some);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Conflict) throw;
    }
    add(part, total);
    if (part.failed_files > 0 && ++failed_commits > settings.max_failed_commits) {
      fail(ErrorKind::Conflict,
           "other writers changed {} of the files that were being compacted in {}, in more commits "
           "than partial-progress.max-failed-commits allows; {} other files were compacted",
           total.failed_files, job.name(), total.rewritten_files);
    }
  }
  return total;
}

}  // namespace

RewriteResult compact_groups(Job& job, const ScanSource& start, std::span<FileGroup> groups) {
  const RewriteRequest request{.options = {{"partial-progress.enabled", "true"}}};
  const RewriteSettings settings(request.options, *start.table.metadata, FileContent::Data);
  const FileLayout layout = layout_for(*start.table.metadata, request, settings);
  return commit_compaction(job, start, request.branch, settings,
                           copy_groups(start, layout, settings.max_at_once, {}, groups));
}

RewriteResult compact(Job& job, const RewriteRequest& request) {
  const auto settings = [&] {
    return RewriteSettings(request.options, *job.table.metadata, FileContent::Data);
  };
  if (settings().makes_partial_progress) return compact_once(job, request, settings());
  RewriteResult result;
  job.retry_conflicts([&] { result = compact_once(job, request, settings()); });
  return result;
}

}  // namespace serac
