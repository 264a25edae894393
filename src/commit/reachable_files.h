#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "catalog/table_state.h"

namespace serac {

/// Each is referred to only by later ones.
enum class FileRole : uint8_t {
  Data,
  PositionDeletes,
  EqualityDeletes,
  Statistics,
  Manifest,
  ManifestList,
  Metadata,
};

struct ReachedFile {
  /// As metadata spells it.
  std::string location;
  FileRole role = FileRole::Data;
  /// Zero where metadata does not tell.
  int64_t size = 0;
};

/// The files that some of a table's snapshots and versions lead to.
class ReachableFiles {
 public:
  /// Adds the snapshots' lists, manifests, live files and statistics. Manifests that `known` has
  /// are left out, with their files. Throws at one that cannot be read, and is then incomplete.
  void add_snapshots(const TableState& table, std::span<const SnapshotPtr> snapshots,
                     const std::stop_token& stop, const ReachableFiles* known = nullptr);
  void add(const std::string& location, FileRole role, int64_t size = 0);
  void subtract(const ReachableFiles& other);

  /// By comparable_location().
  const std::unordered_map<std::string, ReachedFile>& files() const { return files_; }
  const std::set<int32_t>& spec_ids() const { return spec_ids_; }
  /// The columns that equality deletes match on.
  const std::set<int32_t>& key_ids() const { return key_ids_; }

  /// Deletes them, each before those that lead to it.
  void remove_all(const Context& context, const std::stop_token& stop) const;

 private:
  std::unordered_set<int64_t> snapshot_ids_;
  std::unordered_map<std::string, ReachedFile> files_;
  std::set<int32_t> spec_ids_;
  std::set<int32_t> key_ids_;
};

/// Those of all its snapshots, and the metadata files in its log.
ReachableFiles all_files_of(const TableState& table, const std::stop_token& stop);

}  // namespace serac
