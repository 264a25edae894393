#include "scan/delete_index.h"

#include <algorithm>

#include "base/error.h"

namespace serac {
namespace {

/// Above every path, since UTF-8 never uses this byte.
constexpr std::string_view kNoUpperBound = "\xFF";

std::string key_of(const DataFile& file) {
  return std::to_string(file.spec_id) + ' ' + partition_key(file.partition);
}

void append(std::shared_ptr<EqualityDeletes>& list, DeleteFilePtr file) {
  if (!list) list = std::make_shared<EqualityDeletes>();
  list->push_back(std::move(file));
}

void add_if_newer(const std::shared_ptr<EqualityDeletes>& list, ScanTask& task) {
  if (list && list->back()->sequence_number > task.sequence_number) {
    task.equality_deletes.push_back(list);
  }
}

}  // namespace

DeleteIndex::DeleteIndex(const TableMetadata& metadata, std::vector<DeleteFile> files) {
  std::ranges::stable_sort(files, {}, &DeleteFile::sequence_number);
  for (DeleteFile& file : files) add(metadata, std::move(file));
  for (auto& [key, deletes] : by_partition_) {
    std::ranges::stable_sort(deletes.positions, {}, &PathRange::lower);
    link(deletes.positions);
  }
}

void DeleteIndex::add(const TableMetadata& metadata, DeleteFile file) {
  const ColumnMetrics* found = file.file.find_metrics(kDeleteFilePathId);
  const ColumnMetrics paths = found != nullptr ? *found : ColumnMetrics{};
  file.file.metrics = std::vector<ColumnMetrics>();
  if (file.file.content == FileContent::PositionDeletes && paths.lower == paths.upper &&
      !file.file.referenced_data_file) {
    file.file.referenced_data_file = paths.lower;
  }
  const auto shared = std::make_shared<const DeleteFile>(std::move(file));
  const DataFile& entry = shared->file;

  if (entry.content == FileContent::EqualityDeletes) {
    if (entry.equality_ids.empty()) {
      fail(ErrorKind::Corrupt, "the equality delete file '{}' names no columns", entry.path);
    }
    append(metadata.spec(entry.spec_id).is_unpartitioned()
               ? table_wide_
               : by_partition_[key_of(entry)].equalities,
           shared);
  } else if (entry.referenced_data_file) {
    by_path_[*entry.referenced_data_file].push_back(shared);
  } else if (entry.is_deletion_vector()) {
    fail(ErrorKind::Corrupt, "a deletion vector in '{}' names no data file", entry.path);
  } else {
    by_partition_[key_of(entry)].positions.push_back(
        {paths.lower.value_or(""), paths.upper.value_or(std::string(kNoUpperBound)), "", shared});
  }
}

void DeleteIndex::link(std::span<PathRange> ranges) {
  if (ranges.empty()) return;
  const size_t middle = ranges.size() / 2;
  PathRange& root = ranges[middle];
  root.subtree_upper = root.upper;
  for (const std::span<PathRange> side : {ranges.first(middle), ranges.subspan(middle + 1)}) {
    link(side);
    if (!side.empty()) {
      root.subtree_upper = std::max(root.subtree_upper, side[side.size() / 2].subtree_upper);
    }
  }
}

void DeleteIndex::find_covering(std::span<const PathRange> ranges, ScanTask& task) {
  const size_t middle = ranges.size() / 2;
  const std::string& path = task.file.path;
  if (ranges.empty() || ranges[middle].subtree_upper < path) return;
  find_covering(ranges.first(middle), task);
  const PathRange& root = ranges[middle];
  if (root.lower > path) return;
  if (root.upper >= path && root.file->sequence_number >= task.sequence_number) {
    task.position_deletes.push_back(root.file);
  }
  find_covering(ranges.subspan(middle + 1), task);
}

bool DeleteIndex::match_by_path(const std::string& partition, ScanTask& task) const {
  const auto found = by_path_.find(task.file.path);
  if (found == by_path_.end()) return false;
  DeleteFilePtr vector;
  for (const DeleteFilePtr& candidate : found->second) {
    if (candidate->sequence_number < task.sequence_number) continue;
    if (key_of(candidate->file) != partition) {
      fail(ErrorKind::Corrupt,
           "the delete file '{}' is in another partition than its data file '{}'",
           candidate->file.path, task.file.path);
    }
    if (!candidate->file.is_deletion_vector()) {
      task.position_deletes.push_back(candidate);
    } else if (std::exchange(vector, candidate)) {
      fail(ErrorKind::Corrupt, "the data file '{}' has several deletion vectors", task.file.path);
    }
  }
  if (vector) task.position_deletes = {vector};
  return vector != nullptr;
}

void DeleteIndex::match(ScanTask& task) const {
  add_if_newer(table_wide_, task);
  if (by_path_.empty() && by_partition_.empty()) return;
  const std::string partition = key_of(task.file);
  const bool has_vector = match_by_path(partition, task);
  if (const auto found = by_partition_.find(partition); found != by_partition_.end()) {
    if (!has_vector) find_covering(found->second.positions, task);
    add_if_newer(found->second.equalities, task);
  }
}

}  // namespace serac
