#include "commit/manifest_filter.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <unordered_set>

#include "base/error.h"
#include "commit/manifest_merge.h"
#include "manifest/manifest_index.h"
#include "manifest/manifest_reader.h"
#include "manifest/manifest_writer.h"
#include "scan/partition_set.h"

namespace serac {
namespace {

using Paths = std::unordered_set<std::string_view>;
using Goes = std::function<bool(const ManifestEntry&)>;

/// The one data file that a position delete file or a vector is for, if it has only one.
std::optional<std::string> only_data_file(const DataFile& deletes) {
  if (deletes.referenced_data_file) return deletes.referenced_data_file;
  const ColumnMetrics* paths = deletes.find_metrics(kDeleteFilePathId);
  return paths != nullptr && paths->lower == paths->upper ? paths->lower : std::nullopt;
}

class ManifestFilter {
 public:
  ManifestFilter(const TableState& table, const SnapshotEdit& edit, int64_t snapshot_id,
                 ManifestList& manifests, const std::function<std::string()>& new_path)
      : table_(table),
        edit_(edit),
        snapshot_id_(snapshot_id),
        manifests_(manifests),
        new_path_(new_path),
        pool_(table.file_pool()) {
    for (const DataFile& file : edit.removed) {
      if (file.content == FileContent::Data) {
        removed_data_.insert(file.path);
      } else {
        removed_deletes_.insert(delete_id(file));
      }
    }
  }

  std::vector<DataFile> run() && {
    rewrite(find_data_manifests(),
            [&](const ManifestEntry& entry) { return removed_data_.contains(entry.file.path); });
    if (!edit_.removed.empty()) filter_delete_manifests();
    return std::move(removed_);
  }

 private:
  [[noreturn]] void fail_missing(std::string_view path) const {
    fail(ErrorKind::Conflict, "another writer removed '{}' from {} meanwhile", path,
         table_.id.to_string());
  }

  /// Looks first in those whose partition ranges allow one of the files.
  std::vector<size_t> find_data_manifests() {
    Paths wanted = removed_data_;
    for (const DataFile& file : edit_.thinned) wanted.insert(file.path);
    Paths missing = wanted;
    std::vector<size_t> holders;
    for (const std::vector<size_t>& places : likely_and_other_manifests()) {
      if (missing.empty()) break;
      pool_.for_each(places.size(), [&](size_t i) {
        const auto index =
            ManifestIndex::load(table_.context, *table_.metadata, manifests_[places[i]], {});
        std::vector<std::string_view> found;
        for (size_t row = 0; row < index->size(); ++row) {
          if (wanted.contains(index->path(row))) found.push_back(index->path(row));
        }
        const std::lock_guard lock(mutex_);
        for (const std::string_view path : found) missing.erase(path);
        if (std::ranges::any_of(found, [&](auto path) { return removed_data_.contains(path); })) {
          holders.push_back(places[i]);
        }
      });
    }
    if (!missing.empty()) fail_missing(*missing.begin());
    std::ranges::sort(holders);
    return holders;
  }

  std::array<std::vector<size_t>, 2> likely_and_other_manifests() const {
    PartitionSet partitions(*table_.metadata);
    for (const auto* files : {&edit_.removed, &edit_.thinned}) {
      for (const DataFile& file : *files) partitions.add(file);
    }
    std::array<std::vector<size_t>, 2> places;
    for (size_t place = 0; place < manifests_.size(); ++place) {
      const ManifestFile& manifest = manifests_[place];
      if (manifest.holds_deletes) continue;
      places[partitions.may_be_in(manifest) ? 0 : 1].push_back(place);
    }
    return places;
  }

  void filter_delete_manifests() {
    int64_t oldest_data = INT64_MAX;
    for (const auto& [path, number] : edit_.kept_sequence_numbers) {
      oldest_data = std::min(oldest_data, number);
    }
    std::vector<size_t> places;
    for (size_t place = 0; place < manifests_.size(); ++place) {
      const ManifestFile& manifest = manifests_[place];
      if (manifest.holds_deletes) {
        places.push_back(place);
      } else if (manifest.files.live() != 0) {
        oldest_data = std::min(oldest_data, manifest.min_sequence_number);
      }
    }
    const Goes goes = [&](const ManifestEntry& entry) {
      const DataFile& file = entry.file;
      if (removed_deletes_.contains(delete_id(file))) return true;
      if (file.content == FileContent::EqualityDeletes) return entry.sequence_number <= oldest_data;
      const std::optional<std::string> data_file = only_data_file(file);
      return entry.sequence_number < oldest_data ||
             (data_file && removed_data_.contains(*data_file));
    };

    std::set<DeleteId> missing = removed_deletes_;
    std::set<size_t> holders;
    pool_.for_each(places.size(), [&](size_t i) {
      read_manifest(*table_.context.io, *table_.metadata, manifests_[places[i]],
                    std::vector{kDeleteFilePathId}, [&](const ManifestEntry& entry) {
                      if (!entry.is_live() || !goes(entry)) return;
                      const std::lock_guard lock(mutex_);
                      missing.erase(delete_id(entry.file));
                      holders.insert(places[i]);
                    });
    });
    if (!missing.empty()) fail_missing(missing.begin()->first);
    rewrite({holders.begin(), holders.end()}, goes);
  }

  void rewrite(const std::vector<size_t>& places, const Goes& goes) {
    std::vector<std::string> paths(places.size());
    std::ranges::generate(paths, new_path_);
    pool_.for_each(places.size(), [&](size_t i) {
      ManifestFile& manifest = manifests_[places[i]];
      if (!can_rewrite_manifests(*table_.metadata, manifest.spec_id)) {
        fail(ErrorKind::Unsupported,
             "cannot remove files of partition spec {} of {}: a transform or its column is unknown",
             manifest.spec_id, table_.id.to_string());
      }
      ManifestWriter writer(table_.context, *table_.metadata, manifest.spec_id,
                            manifest.holds_deletes, snapshot_id_);
      read_manifest(*table_.context.io, *table_.metadata, manifest, std::nullopt,
                    [&](const ManifestEntry& entry) {
                      if (!entry.is_live()) return;
                      if (!goes(entry)) return writer.add_existing(entry);
                      writer.add_deleted(entry);
                      const std::lock_guard lock(mutex_);
                      removed_.emplace_back(entry.file).metrics = std::vector<ColumnMetrics>();
                    });
      manifest = std::move(writer).finish(paths[i]);
    });
  }

  const TableState& table_;
  const SnapshotEdit& edit_;
  const int64_t snapshot_id_;
  ManifestList& manifests_;
  const std::function<std::string()>& new_path_;
  ThreadPool& pool_;
  Paths removed_data_;
  std::set<DeleteId> removed_deletes_;
  std::mutex mutex_;
  std::vector<DataFile> removed_;
};

}  // namespace

std::vector<DataFile> remove_from_manifests(const TableState& table, const SnapshotEdit& edit,
                                            int64_t snapshot_id, ManifestList& manifests,
                                            const std::function<std::string()>& new_path) {
  if (edit.removed.empty() && edit.thinned.empty()) return {};
  return ManifestFilter(table, edit, snapshot_id, manifests, new_path).run();
}

}  // namespace serac
