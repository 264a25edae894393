#include "ingest/upkeep_plan.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/bytes.h"
#include "commit/manifest_merge.h"
#include "commit/snapshot_edit.h"
#include "scan/located_rows.h"

namespace serac::ingestion {
namespace {

/// A file below one of these is small, unless the table's target size is about as low.
constexpr std::array<int64_t, 3> kSizeClasses{kMiB / 2, 4 * kMiB, 32 * kMiB};

constexpr int64_t kMostDeleteFiles = 20;

constexpr int64_t kBytesAtOnce = 1024 * kMiB;
constexpr int64_t kManyDeletedRows = 5'000'000;

struct Tolerance {
  size_t files_of_one_size;
  int64_t deleted_percent;
};
constexpr Tolerance kUsual{10, 10};
constexpr Tolerance kWhileCatchingUp{30, 45};

struct PartitionFiles {
  std::array<std::vector<ScanTask>, kSizeClasses.size()> small;
  std::vector<ScanTask> thinned;
  int64_t small_count = 0;
  int64_t delete_files = 0;

  int64_t backlog() const { return std::max(small_count, delete_files); }
};

FileGroup group_due(PartitionFiles& files, Tolerance tolerance, int64_t room) {
  FileGroup group;
  const auto take = [&](std::vector<ScanTask>& tasks) {
    for (ScanTask& task : tasks) {
      if (group.bytes >= room && group.tasks.size() >= 2) return;
      group.bytes += task.file.file_size;
      group.tasks.push_back(std::move(task));
    }
  };
  for (std::vector<ScanTask>& of_size : files.small) {
    if (of_size.size() >= tolerance.files_of_one_size) take(of_size);
  }
  take(files.thinned);
  std::ranges::stable_sort(group.tasks, {}, &ScanTask::sequence_number);
  return group;
}

}  // namespace

UpkeepPlan plan_upkeep(const ScanSource& source, bool is_catching_up) {
  const Tolerance tolerance = is_catching_up ? kWhileCatchingUp : kUsual;
  const TableMetadata& metadata = *source.table.metadata;
  const RewriteSettings settings({}, metadata, FileContent::Data);
  std::map<PartitionId, PartitionFiles> partitions;
  int64_t all_rows = 0;
  int64_t all_deleted = 0;
  for (ScanTask& task : plan_whole_files(source, always(true))) {
    const auto [delete_files, deleted] = deletes_of(task);
    const DataFile& file = task.file;
    all_rows += file.record_count;
    all_deleted += deleted;
    const bool is_thinned =
        delete_files >= kMostDeleteFiles ||
        (deleted > 0 && deleted * 100 >= file.record_count * tolerance.deleted_percent);
    // Files of an earlier spec gain no neighbours, and moving them could scatter their rows.
    const bool is_current = file.spec_id == metadata.default_spec_id;
    if ((!is_current && !is_thinned) || !can_rewrite_manifests(metadata, file.spec_id)) continue;
    PartitionFiles& files = partitions[partition_id(file)];
    files.delete_files = std::max(files.delete_files, delete_files);
    const size_t size_class =
        std::ranges::upper_bound(kSizeClasses, file.file_size) - kSizeClasses.begin();
    const bool is_small =
        size_class < kSizeClasses.size() && file.file_size < settings.target_bytes / 4;
    files.small_count += is_small ? 1 : 0;
    if (is_thinned) {
      files.thinned.push_back(std::move(task));
    } else if (is_small) {
      files.small[size_class].push_back(std::move(task));
    }
  }
  std::vector<PartitionFiles*> worst_first;
  for (auto& [id, files] : partitions) worst_first.push_back(&files);
  std::ranges::stable_sort(worst_first, std::greater(), &PartitionFiles::backlog);
  UpkeepPlan plan{.is_mostly_deleted =
                      all_deleted >= kManyDeletedRows && all_deleted * 3 > all_rows * 2};
  int64_t room = kBytesAtOnce;
  for (PartitionFiles* files : worst_first) {
    if (files->backlog() > plan.backlog) {
      plan.backlog = files->backlog();
      plan.backlog_is_of_deletes = files->delete_files > files->small_count;
    }
    if (room <= 0) break;
    FileGroup group = group_due(*files, tolerance, room);
    room -= group.bytes;
    if (!group.tasks.empty()) plan.groups.push_back(std::move(group));
  }
  return plan;
}

}  // namespace serac::ingestion
