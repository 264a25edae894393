#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "catalog/table_state.h"
#include "expr/expression.h"
#include "spec/data_file.h"

namespace serac {

/// What a scan read and skipped, at each level. Threads add to it as they go.
struct ScanCounters {
  struct Level {
    std::atomic<int64_t> read = 0;
    std::atomic<int64_t> skipped = 0;
  };
  Level manifests;
  Level files;
  Level row_groups;
  Level pages;
  /// Of data files: those fetched, and those of skipped files, row groups and pages.
  Level bytes;
  std::atomic<int64_t> delete_files = 0;
};

class PositionSet;
struct ScanTask;

/// Which rows of which snapshot.
struct ScanSource {
  TableState table;
  TableVersion version;
  Expr filter{};
  std::stop_token stop{};
  /// If given, a reader takes these in place of the snapshot's plan, and applies their residuals.
  std::shared_ptr<const std::vector<ScanTask>> tasks{};
  std::shared_ptr<ScanCounters> counters = std::make_shared<ScanCounters>();
};

struct DeleteFile {
  DataFile file;
  int64_t sequence_number = 0;
};
using DeleteFilePtr = std::shared_ptr<const DeleteFile>;

/// The equality deletes of one partition, or the table-wide ones, by rising sequence number. Tasks
/// share the list, so that a reader loads it once and probes once for each row: a row is deleted if
/// the newest delete of its key is newer than its data file.
using EqualityDeletes = std::vector<DeleteFilePtr>;

/// One data file to read.
struct ScanTask {
  /// Without metrics and split offsets. first_row_id is inherited already.
  DataFile file;
  int64_t sequence_number = 0;
  /// The part of the filter that the partition and metrics leave open. True if every row passes.
  Expr residual{};
  /// One deletion vector, or else position delete files, which may name other data files too.
  std::vector<DeleteFilePtr> position_deletes{};
  /// Only lists that hold a file newer than this one. Their older files do not apply.
  std::vector<std::shared_ptr<const EqualityDeletes>> equality_deletes{};
  /// For tasks that no plan made: rows to leave out as well, and the only rows to read.
  std::shared_ptr<const PositionSet> except{};
  std::shared_ptr<const PositionSet> only{};

  bool has_deletes() const {
    return !position_deletes.empty() || !equality_deletes.empty() || except || only;
  }
};

/// Finds a scan's files lazily, in the order they were committed. It reads one manifest at first
/// and more at a time later, in parallel, so that a reader that stops early has planned little.
class ScanPlan {
 public:
  explicit ScanPlan(ScanSource source);
  ~ScanPlan();

  /// Nothing at the end. Not thread-safe.
  std::optional<ScanTask> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace serac
