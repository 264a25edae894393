#include "changelog/manifest_diff.h"

#include <algorithm>
#include <format>
#include <iterator>
#include <ranges>
#include <unordered_map>

#include "base/cancellation.h"
#include "manifest/manifest_index.h"

namespace serac {
namespace {

/// Takes out of both sides what they share, as often as they share it.
template <typename Item, typename KeyOf>
void drop_shared(Difference<Item>& items, KeyOf key_of) {
  if (items.removed.empty() || items.added.empty()) return;
  std::unordered_map<std::invoke_result_t<KeyOf, const Item&>, int64_t> unmatched;
  for (const Item& item : items.removed) ++unmatched[key_of(item)];
  std::erase_if(items.added, [&](const Item& item) { return unmatched[key_of(item)]-- > 0; });
  std::erase_if(items.removed, [&](const Item& item) { return unmatched[key_of(item)]-- <= 0; });
}

std::vector<const ManifestFile*> manifests_of_kind(const ManifestList& all, bool of_deletes) {
  std::vector<const ManifestFile*> manifests;
  for (const ManifestFile& manifest : std::views::reverse(all)) {
    if (manifest.holds_deletes == of_deletes && manifest.files.live() != 0) {
      manifests.push_back(&manifest);
    }
  }
  return manifests;
}

using Indexes = std::vector<std::shared_ptr<const ManifestIndex>>;

struct IndexedFile {
  const ManifestIndex* index;
  size_t row;
};

/// The results point into `indexes`.
std::vector<IndexedFile> files_in(const ScanSource& source,
                                  const std::vector<const ManifestFile*>& manifests,
                                  Indexes& indexes) {
  const TableState& table = source.table;
  indexes.resize(manifests.size());
  table.file_pool().for_each(manifests.size(), [&](size_t i) {
    throw_if_stopped(source.stop);
    indexes[i] = ManifestIndex::load(table.context, *table.metadata, *manifests[i], {});
  });
  std::vector<IndexedFile> files;
  for (const auto& index : indexes) {
    for (size_t row = 0; row < index->size(); ++row) {
      if (index->record_count(row) > 0) files.emplace_back(index.get(), row);
    }
  }
  return files;
}

std::vector<ScanTask> tasks_for(const std::vector<IndexedFile>& files) {
  std::vector<ScanTask> tasks;
  tasks.reserve(files.size());
  for (const auto& [index, row] : files) {
    tasks.emplace_back(index->file(row), index->sequence_number(row));
  }
  return tasks;
}

}  // namespace

Difference<const ManifestFile*> diff_manifests(const ManifestList& before,
                                               const ManifestList& after, bool of_deletes) {
  Difference<const ManifestFile*> manifests{manifests_of_kind(before, of_deletes),
                                            manifests_of_kind(after, of_deletes)};
  drop_shared(manifests,
              [](const ManifestFile* manifest) -> std::string_view { return manifest->path; });
  return manifests;
}

void drop_merged(Difference<const ManifestFile*>& manifests) {
  const auto is_merged = [](const ManifestFile* manifest) { return manifest->files.added == 0; };
  int64_t files = 0;
  int64_t rows = 0;
  for (const ManifestFile* manifest : manifests.removed) {
    if (!manifest->files.is_known() || !manifest->rows.is_known()) return;
    files += *manifest->files.live();
    rows += *manifest->rows.live();
  }
  for (const ManifestFile* manifest : manifests.added) {
    if (!manifest->files.is_known() || !manifest->rows.is_known()) return;
    if (manifest->files.deleted != 0) return;
    if (!is_merged(manifest) && manifest->files.existing != 0) return;
    files -= *manifest->files.existing;
    rows -= *manifest->rows.existing;
  }
  if (files != 0 || rows != 0) return;
  manifests.removed.clear();
  std::erase_if(manifests.added, is_merged);
}

Difference<ScanTask> diff_data_files(const ScanSource& source,
                                     const Difference<const ManifestFile*>& manifests) {
  Indexes before;
  Indexes after;
  Difference<IndexedFile> files{files_in(source, manifests.removed, before),
                                files_in(source, manifests.added, after)};
  // A file that is removed and added again gets a new number, and so escapes older deletes.
  drop_shared(files, [](const IndexedFile& file) {
    return std::format("{} {}", file.index->sequence_number(file.row), file.index->path(file.row));
  });
  return {tasks_for(files.removed), tasks_for(files.added)};
}

std::string identity_of(const DeleteFile& deletes) {
  return std::format("{} {} {}", deletes.sequence_number, deletes.file.content_offset.value_or(-1),
                     deletes.file.path);
}

Difference<DeleteFile> diff_delete_files(Difference<DeleteFile> files) {
  drop_shared(files, identity_of);
  return files;
}

}  // namespace serac
