#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "changelog/manifest_diff.h"

namespace serac {

/// Finds the rows that were live only before a snapshot, and those that are live only after it, as
/// places in files. A row that moved to another file is among both. Not thread-safe.
class ChangePlanner {
 public:
  /// Of the source's version, only the schema counts.
  explicit ChangePlanner(ScanSource source) : source_(std::move(source)) {}

  /// Its parent, if it has one, must not have expired.
  Difference<ScanTask> plan(const SnapshotPtr& snapshot);

 private:
  using Manifests = std::span<const ManifestFile* const>;

  std::vector<DeleteFile> delete_files_in(Manifests manifests);
  /// Gives the tasks the deletes that apply to them in the snapshot with these manifests.
  void match_deletes(const ManifestList& manifests, std::span<ScanTask> tasks);

  const ScanSource source_;
  /// The live files of delete manifests, by path. Neighbouring snapshots share most of them.
  std::map<std::string, std::vector<DeleteFile>> delete_manifests_;
};

}  // namespace serac
