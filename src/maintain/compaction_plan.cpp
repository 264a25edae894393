#include "maintain/compaction_plan.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/error.h"
#include "commit/manifest_merge.h"
#include "scan/located_rows.h"

namespace serac {
namespace {

bool has_too_many_deletes(const ScanTask& task, const RewriteSettings& settings) {
  const auto [files, rows] = deletes_of(task);
  return files >= settings.delete_files ||
         static_cast<double>(rows) >=
             settings.delete_ratio * static_cast<double>(task.file.record_count);
}

void put_in_order(std::vector<FileGroup>& groups, std::string_view order) {
  if (order == "none") return;
  std::ranges::stable_sort(groups, {}, [&](const FileGroup& group) {
    const int64_t size = order.starts_with("bytes") ? group.bytes : std::ssize(group.tasks);
    return order.ends_with("desc") ? -size : size;
  });
}

void cut_to(std::vector<FileGroup>& groups, int64_t most_files) {
  for (FileGroup& group : groups) {
    for (; std::ssize(group.tasks) > most_files; group.tasks.pop_back()) {
      group.bytes -= group.tasks.back().file.file_size;
    }
    most_files -= std::ssize(group.tasks);
  }
  std::erase_if(groups, [](const FileGroup& group) { return group.tasks.empty(); });
}

}  // namespace

DeleteCounts deletes_of(const ScanTask& task) {
  int64_t files = std::ssize(task.position_deletes);
  for (const auto& list : task.equality_deletes) {
    files += list->end() - std::ranges::upper_bound(*list, task.sequence_number, {},
                                                    &DeleteFile::sequence_number);
  }
  int64_t rows = 0;
  for (const DeleteFilePtr& deletes : task.position_deletes) {
    if (deletes->file.referenced_data_file) rows += deletes->file.record_count;
  }
  return {files, rows};
}

std::vector<FileGroup> plan_compaction(const ScanSource& source, const Expr& filter,
                                       const RewriteSettings& settings) {
  std::vector<FileGroup> groups;
  std::map<PartitionId, size_t> open_groups;
  std::unordered_set<std::string> paths;
  for_each_whole_file(source, filter, [&](ScanTask task) {
    const DataFile& file = task.file;
    if (!paths.insert(file.path).second) {
      fail(ErrorKind::Corrupt, "{} lists the data file '{}' twice, so it cannot be compacted",
           source.table.id.to_string(), file.path);
    }
    const bool is_due = settings.rewrites_all || has_too_many_deletes(task, settings) ||
                        settings.format.value_or(file.format) != file.format;
    if (!is_due && !settings.is_of_wrong_size(file.file_size)) return;
    if (!can_rewrite_manifests(*source.table.metadata, file.spec_id)) return;

    const bool moves = file.spec_id != settings.spec_id;
    size_t& open =
        open_groups.try_emplace(moves ? PartitionId(-1, "") : partition_id(file), groups.size())
            .first->second;
    if (open < groups.size() && (groups[open].bytes + file.file_size > settings.max_group_bytes ||
                                 std::ssize(groups[open].tasks) >= settings.max_group_files)) {
      open = groups.size();
    }
    FileGroup& group = open < groups.size() ? groups[open] : groups.emplace_back();
    group.bytes += file.file_size;
    group.is_due |= is_due || moves;
    task.residual = always(true);
    group.tasks.push_back(std::move(task));
  });
  std::erase_if(groups, [&](const FileGroup& group) {
    return !group.is_due && !settings.is_enough(std::ssize(group.tasks), group.bytes);
  });
  put_in_order(groups, settings.job_order);
  cut_to(groups, settings.max_files);
  return groups;
}

}  // namespace serac
