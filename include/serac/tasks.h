#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "serac/catalog.h"

// Spreading work over processes. Tasks and their results are bytes that any process with the same
// version of Serac can take. They are not for storing, and those of an encrypted table hold keys.
// Doing a task commits nothing, so it may be done any number of times: the files of results that
// go unused are orphans.

namespace serac {

/// A share of a scan, a compaction or a migration.
struct Task {
  std::string bytes;
};

/// Data files that are durable, but not yet in their table.
struct WrittenFiles {
  std::string bytes;
};

inline constexpr int64_t kDefaultTaskBytes = int64_t{256} << 20;

/// Tasks whose rows, one after the other, are the scan's. Each has whole files, as many as fit in
/// `task_bytes` and at least one. The scan cannot have a limit.
std::vector<Task> split_scan(const Scan& scan, int64_t task_bytes = kDefaultTaskBytes);
/// The handle may be at any version: it only lends its storage settings and keys. `columns` picks
/// among the scan's. Without it, all are read; with none, batches have only a length.
Rows read_task(const Table& table, const Task& task,
               const std::optional<std::vector<std::string>>& columns = {},
               const std::stop_token& stop = {});

/// Writes the rows as Table::append() would, but commits nothing. Not for a Transaction's table.
WrittenFiles write_files(const Table& table, Rows rows, const std::stop_token& stop = {});

enum class CommitMode : uint8_t { Append, Overwrite, OverwritePartitions };

/// Adds what write_files() wrote, in one commit, and never deletes it. It refuses files that are
/// given twice, or that a snapshot which has not expired has added, so it is safe to call again
/// after ErrorKind::CommitUnknown.
WriteResult commit_files(Table& table, std::span<const WrittenFiles> files,
                         CommitMode mode = CommitMode::Append, const WriteOptions& options = {});

/// Lets a compaction or a migration have its rows copied elsewhere. It still plans and commits.
struct Workers {
  /// Gets run_task() done for each task, and returns one result for each, in their order. It is
  /// called on the caller's thread, perhaps several times, and what it throws ends the job.
  std::function<std::vector<WrittenFiles>(std::vector<Task> tasks)> run{};
  /// Of the files that one task reads. A compaction's groups of files are not split.
  int64_t task_bytes = kDefaultTaskBytes;
};

/// Does a task that Workers::run was given.
WrittenFiles run_task(const Catalog& catalog, const Task& task, const std::stop_token& stop = {});

}  // namespace serac
