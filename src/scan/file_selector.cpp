#include "scan/file_selector.h"

#include <algorithm>

#include "base/cancellation.h"
#include "manifest/manifest_reader.h"

namespace serac {
namespace {

constexpr size_t kManifestsPerThread = 16;

}  // namespace

FileSelector::FileSelector(ScanSource source, std::span<const int32_t> more_field_ids)
    : source_(std::move(source)), field_ids_(referenced_fields(source_.filter)) {
  field_ids_.insert(field_ids_.end(), more_field_ids.begin(), more_field_ids.end());
  std::ranges::sort(field_ids_);
  field_ids_.erase(std::ranges::unique(field_ids_).begin(), field_ids_.end());
  for (const int32_t id : field_ids_) {
    const auto path = path_to_field(source_.version.schema->fields, id);
    if (!path.empty() && std::ranges::all_of(path, &Field::required)) never_null_.insert(id);
  }
}

const SpecFilter& FileSelector::filter_for(const ManifestFile& manifest) {
  return filters_
      .try_emplace(manifest.spec_id, source_.filter, *source_.table.metadata, manifest.spec_id)
      .first->second;
}

bool FileSelector::should_read(const ManifestFile& manifest) {
  ScanCounters& counters = *source_.counters;
  const bool may_match = filter_for(manifest).may_match(manifest);
  ++(may_match ? counters.manifests.read : counters.manifests.skipped);
  if (!may_match && !manifest.holds_deletes)
    counters.files.skipped += manifest.files.live().value_or(0);
  return may_match;
}

void FileSelector::select_from_next_manifests() {
  std::vector<const ManifestFile*> chosen;
  while (unread_manifests_ > 0 && chosen.size() < manifests_at_once_) {
    const ManifestFile& manifest = (*manifests_)[--unread_manifests_];
    if (manifest.holds_deletes || !should_read(manifest)) continue;
    chosen.push_back(&manifest);
    selections_.push_back({.filter = &filter_for(manifest)});
  }
  ThreadPool& pool = source_.table.file_pool();
  try {
    pool.for_each(chosen.size(), [&](size_t i) { select_rows(*chosen[i], selections_[i]); });
  } catch (...) {
    // Whoever asks again meets the same failure, not a plan with a hole in it.
    unread_manifests_ = chosen[0] - manifests_->data() + 1;
    selections_.clear();
    throw;
  }
  manifests_at_once_ = std::min(manifests_at_once_ * 4,
                                kManifestsPerThread * source_.table.context.runtime->pool.size());
}

void FileSelector::select_rows(const ManifestFile& manifest, Selection& selection) const {
  throw_if_stopped(source_.stop);
  selection.index =
      ManifestIndex::load(source_.table.context, *source_.table.metadata, manifest, field_ids_);
  const ManifestIndex& index = *selection.index;
  std::vector<char> partition_may_match;
  for (const Partition& partition : index.partitions()) {
    partition_may_match.push_back(static_cast<char>(selection.filter->may_match(partition)));
  }
  uint32_t row = 0;
  const RangeOf range_in_row = [&](const Expr& test) {
    return range_in(selection, row, test.field_id, test.type);
  };
  int64_t skipped_bytes = 0;
  for (; row < index.size(); ++row) {
    if (partition_may_match[index.partition_number(row)] != 0 && index.record_count(row) > 0 &&
        evaluate(source_.filter, range_in_row) != Match::None) {
      selection.rows.push_back(row);
    } else {
      skipped_bytes += index.file_size(row);
    }
  }
  source_.counters->files.skipped += static_cast<int64_t>(index.size() - selection.rows.size());
  source_.counters->bytes.skipped += skipped_bytes;
}

ColumnRange FileSelector::range_in(const Selection& selection, uint32_t row, int32_t field_id,
                                   const Type& type) const {
  const ManifestIndex& index = *selection.index;
  ColumnRange range = range_in_file(index.metrics(row, field_id), type, index.record_count(row));
  if (range.may_have_null && never_null_.contains(field_id)) range.may_have_null = false;
  return range;
}

ColumnMetrics FileSelector::metrics(int32_t field_id) const {
  const Selection& selection = selections_.front();
  return selection.index->metrics(selection.rows[given_ - 1], field_id);
}

ColumnRange FileSelector::range(int32_t field_id, const Type& type) const {
  const Selection& selection = selections_.front();
  return range_in(selection, selection.rows[given_ - 1], field_id, type);
}

Expr FileSelector::residual_of(const Selection& selection, uint32_t row) const {
  const ManifestIndex& index = *selection.index;
  return residual(source_.filter, [&](const Expr& test) {
    const Match match =
        selection.filter->match(test, index.partitions()[index.partition_number(row)]);
    if (match != Match::Some) return match;
    return evaluate_predicate(test, range_in(selection, row, test.field_id, test.type));
  });
}

std::vector<DeleteFile> FileSelector::read_delete_manifest(const ManifestFile& manifest) const {
  throw_if_stopped(source_.stop);
  std::vector<int32_t> field_ids = field_ids_;
  field_ids.push_back(kDeleteFilePathId);
  const SpecFilter& filter = filters_.at(manifest.spec_id);
  std::vector<DeleteFile> files;
  read_manifest(*source_.table.context.io, *source_.table.metadata, manifest, field_ids,
                [&](const ManifestEntry& entry) {
                  if (entry.is_live() && filter.may_match(entry.file.partition) &&
                      (keeps_all_deletes_ || may_match_metrics(source_.filter, entry.file))) {
                    files.push_back({entry.file, entry.sequence_number});
                  }
                });
  return files;
}

std::vector<DeleteFile> FileSelector::read_delete_files() {
  std::vector<const ManifestFile*> chosen;
  for (const ManifestFile& manifest : *manifests_) {
    if (manifest.holds_deletes && should_read(manifest)) chosen.push_back(&manifest);
  }
  std::vector<std::vector<DeleteFile>> found(chosen.size());
  source_.table.file_pool().for_each(
      chosen.size(), [&](size_t i) { found[i] = read_delete_manifest(*chosen[i]); });
  std::vector<DeleteFile> files;
  for (auto& some : found) std::ranges::move(some, std::back_inserter(files));
  return files;
}

std::optional<ScanTask> FileSelector::next() {
  const TableState& table = source_.table;
  if (!manifests_) {
    manifests_ = read_manifest_list(table.context, *table.metadata, source_.version.snapshot);
    unread_manifests_ = manifests_->size();
    if (is_remote(table.metadata->location)) manifests_at_once_ = kManifestsPerThread;
  }
  while (!selections_.empty() || unread_manifests_ > 0) {
    if (selections_.empty()) {
      select_from_next_manifests();
      continue;
    }
    const Selection& selection = selections_.front();
    if (given_ == selection.rows.size()) {
      selections_.pop_front();
      given_ = 0;
      continue;
    }
    const uint32_t row = selection.rows[given_];
    ScanTask task{.file = selection.index->file(row),
                  .sequence_number = selection.index->sequence_number(row),
                  .residual = residual_of(selection, row)};
    if (task.residual.op == Op::False) {
      ++source_.counters->files.skipped;
      source_.counters->bytes.skipped += task.file.file_size;
      ++given_;
      continue;
    }
    if (!deletes_) deletes_.emplace(*table.metadata, read_delete_files());
    deletes_->match(task);
    ++source_.counters->files.read;
    ++given_;
    return task;
  }
  return std::nullopt;
}

}  // namespace serac
