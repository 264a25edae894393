#include "maintain/relocation.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/cancellation.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/wording.h"
#include "catalog/metadata_files.h"
#include "commit/reachable_files.h"
#include "crypto/file_key.h"
#include "maintain/prefix_move.h"
#include "manifest/manifest_list.h"
#include "manifest/manifest_reader.h"
#include "manifest/path_edits.h"
#include "storage/clean_up.h"
#include "storage/locations.h"

namespace serac {
namespace {

/// Oldest first.
std::vector<std::string> versions_of(const TableState& table) {
  std::vector<std::string> versions;
  for (const MetadataLogEntry& entry : table.metadata->metadata_log) {
    versions.push_back(entry.location);
  }
  versions.push_back(table.metadata_location);
  return versions;
}

size_t place_of(std::span<const std::string> versions, std::string_view name) {
  const auto found = std::ranges::find(versions, file_name_of(name), file_name_of);
  if (found == versions.end()) {
    fail(ErrorKind::NotFound, "'{}' is not in the table's log of metadata files", name);
  }
  return found - versions.begin();
}

std::string csv_cell(std::string_view text) {
  return text.find_first_of(",\"\r\n") == text.npos ? std::string(text) : in_quotes(text, '"');
}

/// Writes the copies that hold locations, and lists all that is to be copied. Destruction before
/// finish() removes what it wrote.
class Staging {
 public:
  Staging(const Job& job, const PathOptions& options)
      : job_(job),
        io_(*job.table.context.io),
        move_(options.source_prefix, options.target_prefix),
        folder_(std::format("{}/copy-table-staging-{}",
                            options.staging_location.empty()
                                ? job.table.metadata->metadata_folder()
                                : absolute_location(options.staging_location),
                            job.runtime().new_uuid())) {}
  Staging(const Staging&) = delete;

  ~Staging() { clean_up(io_, written_); }

  void add_version(const std::string& location) {
    const std::string json = moved_metadata(*read_metadata_file(io_, location), move_);
    stage(location, location.contains(".gz.") || location.ends_with(".gz")
                        ? compress(Compression::Gzip, json, 4)
                        : json);
  }

  /// Manifests and position deletes that an earlier copy has are staged again, since the new lists
  /// must hold their exact sizes.
  void add_snapshots(const TableState& table, std::span<const SnapshotPtr> snapshots,
                     const ReachableFiles& copied) {
    std::map<std::string, ManifestFile> manifests;
    for (const SnapshotPtr& snapshot : snapshots) {
      for (ManifestFile& one : read_manifest_list_anew(table.context, *table.metadata, *snapshot)) {
        manifests.try_emplace(one.path, one);
      }
    }
    std::map<std::string, DataFile> deletes;
    for (const auto& [path, manifest] : manifests) {
      throw_if_stopped(job_.stop);
      read_manifest(io_, *table.metadata, manifest, std::vector<int32_t>(),
                    [&](const ManifestEntry& entry) {
                      if (!entry.is_live()) return;
                      if (entry.file.content == FileContent::PositionDeletes) {
                        deletes.try_emplace(entry.file.path, entry.file);
                      } else {
                        add_unchanged(entry.file.path, copied);
                      }
                    });
    }
    in_parallel(deletes, [&](const auto& entry) {
      const DataFile copy = write_moved_deletes(job_, entry.second, move_, folder_);
      note(entry.first, copy.path, copy.file_size);
    });
    in_parallel(manifests, [&](const auto& entry) { stage_avro(entry.first); });
    in_parallel(snapshots, [&](const SnapshotPtr& one) { stage_avro(one->manifest_list); });
    result_.manifests = std::ssize(manifests);
    result_.delete_files = std::ssize(deletes);
  }

  void add_unchanged(const std::string& location, const ReachableFiles& copied) {
    if (!copied.files().contains(comparable_location(location)))
      sources_[move_(location)] = location;
  }

  PathResult finish(std::string_view latest_version, bool creates_list) {
    result_.latest_version = file_name_of(latest_version);
    if (creates_list) {
      std::string list;
      for (const auto& [target, source] : sources_) {
        list += csv_cell(source) + ',' + csv_cell(target) + '\n';
      }
      result_.file_list_location = folder_ + "/file-list";
      io_.write_file(result_.file_list_location, list);
      written_.push_back(result_.file_list_location);
    }
    io_.sync(written_, "");
    written_.clear();
    return result_;
  }

 private:
  void in_parallel(const auto& items, const auto& action) {
    std::vector<decltype(&*items.begin())> all;
    for (const auto& item : items) all.push_back(&item);
    job_.runtime().pool.for_each(all.size(), [&](size_t i) {
      throw_if_stopped(job_.stop);
      action(*all[i]);
    });
  }

  void note(const std::string& location, const std::string& staged, int64_t size) {
    const std::lock_guard lock(mutex_);
    if (staged != location) written_.push_back(staged);
    sources_[move_(location)] = staged;
    sizes_[location] = size;
  }

  void stage(const std::string& location, std::string_view bytes) {
    const std::string staged = std::format("{}/{}", folder_, file_name_of(location));
    io_.write_file(staged, bytes);
    note(location, staged, std::ssize(bytes));
  }

  void stage_avro(const std::string& location) {
    const PathEdits edits{
        .move = [&](std::string_view path) { return move_(path); },
        .move_bound = [&](std::string_view bound) { return move_.move_bound(bound); },
        .new_size = [&](const std::string& path) -> std::optional<int64_t> {
          const std::lock_guard lock(mutex_);
          const auto size = sizes_.find(path);
          return size == sizes_.end() ? std::nullopt : std::optional(size->second);
        }};
    const std::string bytes = io_.read_file(location);
    stage(location,
          decoding("file", location, [&] { return edit_paths(job_.runtime(), bytes, edits); }));
  }

  const Job& job_;
  FileIO& io_;
  const PrefixMove move_;
  const std::string folder_;
  std::mutex mutex_;
  /// By target.
  std::map<std::string, std::string> sources_;
  /// Of the staged copies, by their originals.
  std::map<std::string, int64_t> sizes_;
  std::vector<std::string> written_;
  PathResult result_;
};

}  // namespace

PathResult stage_relocation(const Job& job, const PathOptions& options) {
  if (crypto::is_encrypted_whole(job.table.metadata->properties)) {
    fail(ErrorKind::Unsupported,
         "{} is encrypted, so its paths cannot be rewritten; CREATE TABLE AS copies it",
         job.name());
  }
  FileIO& io = *job.table.context.io;
  const std::vector<std::string> versions = versions_of(job.table);
  const size_t first =
      options.start_version.empty() ? 0 : place_of(versions, options.start_version) + 1;
  const size_t last =
      options.end_version.empty() ? versions.size() - 1 : place_of(versions, options.end_version);
  if (first > last + 1) fail(ErrorKind::Invalid, "start_version is later than end_version");
  TableState end = job.table;
  end.metadata = read_metadata_file(io, versions[last]);

  const MetadataPtr start = first > 0 ? read_metadata_file(io, versions[first - 1]) : nullptr;
  std::vector<SnapshotPtr> old;
  std::vector<SnapshotPtr> fresh;
  for (const SnapshotPtr& snapshot : end.metadata->snapshots) {
    (start && start->find_snapshot(snapshot->id) ? old : fresh).push_back(snapshot);
  }
  ReachableFiles copied;
  if (start) copied.add_snapshots({end.id, "", start, end.context}, old, job.stop);

  Staging staging(job, options);
  for (size_t i = first; i <= last; ++i) staging.add_version(versions[i]);
  staging.add_snapshots(end, fresh, copied);
  for (const auto* list : {&end.metadata->statistics, &end.metadata->partition_statistics}) {
    for (const StatisticsFile& file : *list) staging.add_unchanged(file.path, copied);
  }
  return staging.finish(versions[last], options.create_file_list);
}

}  // namespace serac
