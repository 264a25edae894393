#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "serac/properties.h"
#include "serac/table.h"
#include "serac/tasks.h"

// Keeping a table fast and small. Each function starts from the catalog's current version, may run
// beside writers, and leaves the handle at the version that it made. None changes a query's result,
// and none can be part of a Transaction. docs/maintenance.md has the details.

namespace serac {

struct RewriteOptions {
  /// As in ScanOptions. Every file that may hold a row that passes is considered, whole.
  std::string filter{};
  /// As TableOptions::sort_by, "zorder(x, y)" included. The default is the table's order.
  std::string sort_by{};
  /// The default is main.
  std::string branch{};
  /// As those of Spark's procedure: "target-file-size-bytes", "rewrite-all" and so on.
  Properties options{};
  /// For rewrite_data_files().
  Workers workers{};
  std::stop_token stop{};
};

struct RewriteResult {
  int64_t rewritten_files = 0;
  int64_t rewritten_bytes = 0;
  int64_t added_files = 0;
  int64_t added_bytes = 0;
  /// These two are of data files only. The first were changed by another writer, under partial
  /// progress, and stay as they are.
  int64_t failed_files = 0;
  int64_t removed_delete_files = 0;
};

/// Joins small data files, splits large ones, applies deletes, and drops needless delete files.
RewriteResult rewrite_data_files(Table& table, const RewriteOptions& options = {});
/// Joins small position delete files. From version 3 it turns them into deletion vectors.
RewriteResult rewrite_position_delete_files(Table& table, const RewriteOptions& options = {});

struct ManifestOptions {
  /// The default is the current partition spec.
  std::optional<int32_t> spec_id{};
  /// Names of partition fields. The default is all of them, in their order.
  std::vector<std::string> sort_by{};
  std::stop_token stop{};
};

/// Regroups the files of one spec into few manifests, each for a range of partitions.
RewriteResult rewrite_manifests(Table& table, const ManifestOptions& options = {});

struct ExpiryOptions {
  /// These two take the place of the table's history.expire.* properties, but not of a branch's own
  /// retention.
  std::optional<int64_t> older_than_ms{};
  std::optional<int32_t> retain_last{};
  /// These go as well, however new. No ref may be at one.
  std::vector<int64_t> snapshot_ids{};
  /// Takes those, and no other snapshot or ref.
  bool only_ids = false;
  /// Also forgets the schemas and partition specs that nothing needs any more.
  bool clean_metadata = false;
  std::stop_token stop{};
};

struct ExpiryResult {
  int64_t snapshots = 0;
  /// The others count deleted files.
  int64_t data_files = 0;
  int64_t position_delete_files = 0;
  int64_t equality_delete_files = 0;
  int64_t manifests = 0;
  int64_t manifest_lists = 0;
  int64_t statistics_files = 0;
  /// Of data files, delete files and manifests.
  int64_t bytes = 0;
};

/// Forgets old snapshots and refs, and deletes the files that only they reach.
ExpiryResult expire_snapshots(Table& table, const ExpiryOptions& options = {});

struct StoredFile {
  std::string location;
  int64_t bytes = 0;
  int64_t modified_ms = 0;
};

struct OrphanOptions {
  /// What to do with a file that has the name of one that the table knows under another prefix.
  enum class Mismatch : uint8_t { Error, Ignore, Delete };

  /// The default is three days ago. A writer's files are orphans until it commits.
  std::optional<int64_t> older_than_ms{};
  /// One of the table's folders, or a folder inside one. The default is its location.
  std::string location{};
  bool dry_run = false;
  /// In place of a listing of the folder.
  std::optional<std::vector<StoredFile>> files{};
  /// As in Spark: {"s3a,s3n", "s3"}.
  Properties equal_schemes{};
  Properties equal_authorities{};
  Mismatch on_mismatch = Mismatch::Error;
  std::stop_token stop{};
};

/// Deletes the files that the table does not lead to, and returns them, sorted.
std::vector<StoredFile> remove_orphan_files(Table& table, const OrphanOptions& options = {});

struct StatisticsOptions {
  /// The default is the current one.
  std::optional<int64_t> snapshot_id{};
  /// For compute_table_stats(). The default is every primitive column at the top.
  std::vector<std::string> columns{};
  std::stop_token stop{};
};

/// Each returns the new file's location, which is empty for a table with no snapshot. The first
/// estimates the number of distinct values, and the second counts each partition's rows and files.
std::string compute_table_stats(Table& table, const StatisticsOptions& options = {});
std::string compute_partition_stats(Table& table, const StatisticsOptions& options = {});

struct PathOptions {
  std::string source_prefix;
  std::string target_prefix;
  /// Names or locations of metadata files: what follows the first, up to and including the second.
  std::string start_version{};
  std::string end_version{};
  /// The default is a new folder beside the metadata.
  std::string staging_location{};
  bool create_file_list = true;
  std::stop_token stop{};
};

struct PathResult {
  /// The name of the metadata file to register once the files are copied.
  std::string latest_version;
  /// Of a CSV file of sources and targets. Empty if none was asked for.
  std::string file_list_location;
  int64_t manifests = 0;
  int64_t delete_files = 0;
};

/// Stages the metadata for a copy of the table under another prefix. The table does not change.
PathResult rewrite_table_path(const Table& table, const PathOptions& options);

}  // namespace serac
