#include "maintain/group_rewrites.h"

#include "modify/rewrite.h"
#include "storage/clean_up.h"

namespace serac {
namespace {

using GroupTasks = std::vector<std::span<const ScanTask>>;
using Copies = std::vector<std::vector<DataFile>>;

Copies copy_here(const ScanSource& start, const FileLayout& layout, int64_t most_at_once,
                 const GroupTasks& groups) {
  Copies copies;
  try {
    rewrite_groups(start, layout, groups, most_at_once, copies);
  } catch (...) {
    clean_up(*start.table.context.io, locations_of(copies | std::views::join));
    throw;
  }
  return copies;
}

Copies copy_elsewhere(const ScanSource& start, const FileLayout& layout, int64_t most_at_once,
                      const Workers& workers, const GroupTasks& groups) {
  std::vector<int64_t> sizes;
  for (const auto& group : groups) {
    int64_t& size = sizes.emplace_back();
    for (const ScanTask& task : group) size += task.file.file_size;
  }
  const auto pack = [&](size_t first, size_t end) {
    Packer packer;
    packer.pack(layout, most_at_once, std::span(groups).subspan(first, end - first));
    return packer.take();
  };
  Copies copies;
  for (TaskOutput& output : run_elsewhere(workers, TaskKind::Compact, start.table, sizes, pack)) {
    std::ranges::move(output.files, std::back_inserter(copies));
  }
  return copies;
}

}  // namespace

std::vector<RewrittenGroup> copy_groups(const ScanSource& start, const FileLayout& layout,
                                        int64_t most_at_once, const Workers& workers,
                                        std::span<FileGroup> groups) {
  GroupTasks tasks;
  for (const FileGroup& group : groups) tasks.emplace_back(group.tasks);
  Copies copies = workers.run ? copy_elsewhere(start, layout, most_at_once, workers, tasks)
                              : copy_here(start, layout, most_at_once, tasks);
  std::vector<RewrittenGroup> rewritten;
  for (size_t i = 0; i < groups.size(); ++i) {
    const bool keeps_order = copies_in_order(groups[i].tasks, layout);
    rewritten.emplace_back(std::move(groups[i].tasks), std::move(copies[i]), keeps_order);
  }
  return rewritten;
}

TaskOutput run_compaction_task(const TableState& table, Unpacker& body,
                               const std::stop_token& stop) {
  const auto layout = body.unpack<FileLayout>();
  const auto most_at_once = body.unpack<int64_t>();
  const auto groups = body.unpack<std::vector<std::vector<ScanTask>>>();
  const ScanSource source{
      .table = table, .version = current_version(*table.metadata), .stop = stop};
  return {.files =
              copy_here(source, layout, most_at_once, GroupTasks(groups.begin(), groups.end()))};
}

}  // namespace serac
