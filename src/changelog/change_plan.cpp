#include "changelog/change_plan.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <set>

#include "base/cancellation.h"
#include "changelog/delete_reach.h"
#include "manifest/manifest_index.h"
#include "manifest/manifest_reader.h"
#include "scan/metadata_columns.h"
#include "scan/partition_set.h"
#include "scan/snapshot_files.h"
#include "scan/spec_filter.h"

namespace serac {
namespace {

/// A data file that both snapshots have, as the deletes that went and that came bear on it.
struct KeptFile {
  ScanTask by_removed;
  ScanTask by_added;
};

/// Finds the files of a snapshot that it did not add, and that changed delete files may reach.
class KeptFileFinder {
 public:
  KeptFileFinder(const ScanSource& source, const Difference<DeleteFile>& deletes,
                 const Difference<const ManifestFile*>& delete_manifests)
      : source_(source),
        removed_(source, deletes.removed, delete_manifests.removed),
        added_(source, deletes.added, delete_manifests.added),
        partitions_(*source.table.metadata) {
    std::ranges::set_union(removed_.key_field_ids(), added_.key_field_ids(),
                           std::back_inserter(key_field_ids_));
    for (const auto* files : {&deletes.removed, &deletes.added}) {
      for (const auto& [file, sequence_number] : *files) {
        partitions_.add(file);
        newest_ = std::max(newest_, sequence_number);
        reaches_all_ |= file.content == FileContent::EqualityDeletes &&
                        source.table.metadata->spec(file.spec_id).is_unpartitioned();
      }
    }
  }

  /// `manifests` are the earlier snapshot's, of which `gone` are the files that the later lacks.
  std::vector<KeptFile> find(const ManifestList& manifests, std::span<const ScanTask> gone) const {
    std::vector<const ManifestFile*> chosen;
    for (const ManifestFile& manifest : std::views::reverse(manifests)) {
      if (!manifest.holds_deletes && manifest.files.live() != 0 &&
          manifest.min_sequence_number <= newest_ &&
          (reaches_all_ || partitions_.may_be_in(manifest))) {
        chosen.push_back(&manifest);
      }
    }
    std::vector<std::vector<KeptFile>> found(chosen.size());
    source_.table.file_pool().for_each(chosen.size(),
                                       [&](size_t i) { found[i] = find_in(*chosen[i]); });

    std::multiset<std::pair<std::string_view, int64_t>> not_kept;
    for (const ScanTask& task : gone) not_kept.emplace(task.file.path, task.sequence_number);
    std::vector<KeptFile> kept;
    for (KeptFile& file : found | std::views::join) {
      const ScanTask& task = file.by_added;
      if (!not_kept.extract({task.file.path, task.sequence_number}))
        kept.push_back(std::move(file));
    }
    return kept;
  }

 private:
  std::vector<KeptFile> find_in(const ManifestFile& manifest) const {
    throw_if_stopped(source_.stop);
    const TableState& table = source_.table;
    const auto index =
        ManifestIndex::load(table.context, *table.metadata, manifest, key_field_ids_);
    std::vector<bool> is_reached;
    for (const Partition& partition : index->partitions()) {
      is_reached.push_back(reaches_all_ || partitions_.contains(manifest.spec_id, partition));
    }
    std::vector<KeptFile> files;
    for (size_t row = 0; row < index->size(); ++row) {
      if (!is_reached[index->partition_number(row)]) continue;
      const ScanTask task{index->file(row), index->sequence_number(row)};
      const RangeOf range_of = [&](const Expr& test) {
        return range_in_file(index->metrics(row, test.field_id), test.type, task.file.record_count);
      };
      KeptFile file{removed_.match(task, range_of), added_.match(task, range_of)};
      if (file.by_removed.has_deletes() || file.by_added.has_deletes()) {
        files.push_back(std::move(file));
      }
    }
    return files;
  }

  const ScanSource& source_;
  const DeleteReach removed_;
  const DeleteReach added_;
  std::vector<int32_t> key_field_ids_;
  PartitionSet partitions_;
  bool reaches_all_ = false;
  int64_t newest_ = 0;
};

std::vector<DeleteFilePtr> position_deletes_only_in(const ScanTask& task, const ScanTask& other) {
  std::set<std::string> shared;
  for (const DeleteFilePtr& deletes : other.position_deletes) shared.insert(identity_of(*deletes));
  std::vector<DeleteFilePtr> own = task.position_deletes;
  std::erase_if(own, [&](const auto& deletes) { return shared.contains(identity_of(*deletes)); });
  return own;
}

/// A row was deleted if it was live before and a new delete hits it. It came back if it is live
/// after and a delete that is gone hit it.
void narrow_to_changes(ScanReading& positions, KeptFile file, ScanTask& before, ScanTask& after) {
  // A vector takes the place of position delete files, even of those that stay in the table.
  file.by_removed.position_deletes = position_deletes_only_in(before, after);
  file.by_added.position_deletes = position_deletes_only_in(after, before);
  PositionSet freed = positions_hit(positions, file.by_removed);
  PositionSet hit = positions_hit(positions, file.by_added);
  PositionSet newly_hit;
  newly_hit.add(hit);
  newly_hit.remove(freed);
  freed.remove(hit);
  before.only = std::make_shared<const PositionSet>(std::move(newly_hit));
  after.only = std::make_shared<const PositionSet>(std::move(freed));
}

}  // namespace

std::vector<DeleteFile> ChangePlanner::delete_files_in(Manifests manifests) {
  std::vector<const ManifestFile*> unread;
  for (const ManifestFile* manifest : manifests) {
    if (delete_manifests_.try_emplace(manifest->path).second) unread.push_back(manifest);
  }
  const TableState& table = source_.table;
  table.file_pool().for_each(unread.size(), [&](size_t i) {
    throw_if_stopped(source_.stop);
    std::vector<DeleteFile>& files = delete_manifests_.at(unread[i]->path);
    read_manifest(*table.context.io, *table.metadata, *unread[i], std::vector{kDeleteFilePathId},
                  [&](const ManifestEntry& entry) {
                    if (entry.is_live()) files.emplace_back(entry.file, entry.sequence_number);
                  });
  });
  std::vector<DeleteFile> files;
  for (const ManifestFile* manifest : manifests) {
    std::ranges::copy(delete_manifests_.at(manifest->path), std::back_inserter(files));
  }
  return files;
}

void ChangePlanner::match_deletes(const ManifestList& manifests, std::span<ScanTask> tasks) {
  const TableMetadata& metadata = *source_.table.metadata;
  PartitionSet partitions(metadata);
  int64_t oldest = INT64_MAX;
  for (const ScanTask& task : tasks) {
    partitions.add(task.file);
    oldest = std::min(oldest, task.sequence_number);
  }
  std::vector<const ManifestFile*> chosen;
  for (const ManifestFile& manifest : manifests) {
    if (manifest.holds_deletes && manifest.sequence_number >= oldest &&
        (metadata.spec(manifest.spec_id).is_unpartitioned() || partitions.may_be_in(manifest))) {
      chosen.push_back(&manifest);
    }
  }
  const DeleteIndex index(metadata, delete_files_in(chosen));
  for (ScanTask& task : tasks) index.match(task);
}

Difference<ScanTask> ChangePlanner::plan(const SnapshotPtr& snapshot) {
  const TableState& table = source_.table;
  const TableMetadata& metadata = *table.metadata;
  const SnapshotPtr parent =
      snapshot->parent_id ? version_by_id(metadata, *snapshot->parent_id).snapshot : nullptr;
  const auto before = read_manifest_list(table.context, metadata, parent);
  const auto after = read_manifest_list(table.context, metadata, snapshot);
  auto data_manifests = diff_manifests(*before, *after, false);
  if (operation_of(*snapshot) == "append") drop_merged(data_manifests);
  Difference<ScanTask> tasks = diff_data_files(source_, data_manifests);

  const auto delete_manifests = diff_manifests(*before, *after, true);
  const Difference<DeleteFile> deletes = diff_delete_files(Difference<DeleteFile>{
      delete_files_in(delete_manifests.removed), delete_files_in(delete_manifests.added)});
  std::vector<KeptFile> kept;
  if (!deletes.removed.empty() || !deletes.added.empty()) {
    kept = KeptFileFinder(source_, deletes, delete_manifests).find(*before, tasks.removed);
  }
  for (const KeptFile& file : kept) {
    tasks.removed.emplace_back(file.by_added.file, file.by_added.sequence_number);
    tasks.added.push_back(tasks.removed.back());
  }
  match_deletes(*before, tasks.removed);
  match_deletes(*after, tasks.added);
  for (const ManifestFile* gone : delete_manifests.removed) delete_manifests_.erase(gone->path);
  if (kept.empty()) return tasks;

  ScanReading positions(source_, {.columns = {metadata_column(metadata, kPositionColumnId)}});
  const auto kept_before = std::span(tasks.removed).last(kept.size());
  const auto kept_after = std::span(tasks.added).last(kept.size());
  table.file_pool().for_each(kept.size(), [&](size_t i) {
    narrow_to_changes(positions, std::move(kept[i]), kept_before[i], kept_after[i]);
  });
  for (auto* side : {&tasks.removed, &tasks.added}) {
    std::erase_if(*side, [](const ScanTask& task) { return task.only && task.only->size() == 0; });
  }
  return tasks;
}

}  // namespace serac
