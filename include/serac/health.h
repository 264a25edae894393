#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "serac/table.h"

// What `serac inspect`, `serac maintain` and `serac verify` do.

namespace serac {

struct Finding {
  /// One of "data-files", "delete-files", "clustering", "manifests", "statistics", "snapshots",
  /// "orphans", "skew" and "partitioning".
  std::string kind;
  std::string message;
  /// The SQL that would mend it.
  std::string statement;
  /// Whether maintain() runs that. If not, it is for the table's owner to decide.
  bool is_automatic = true;
};

struct FileTotals {
  int64_t files = 0;
  int64_t bytes = 0;
  /// Before deletes.
  int64_t rows = 0;
};

/// Of the current snapshot, but for what can be reclaimed.
struct Health {
  struct SizeClass {
    /// Its files are smaller than this, and in no earlier class.
    int64_t below_bytes = 0;
    FileTotals totals{};
  };
  struct PartitionSize {
    std::string name;
    FileTotals totals{};
  };
  struct Clustering {
    std::string column;
    /// On average: how many files of a partition may hold one value, and how many it has.
    double files_read = 0;
    double files = 0;
  };

  FileTotals data{};
  FileTotals position_deletes{};
  FileTotals equality_deletes{};
  int64_t manifests = 0;
  int64_t target_file_bytes = 0;
  /// From the smallest file's class to the largest's.
  std::vector<SizeClass> sizes{};
  /// The largest first.
  std::vector<PartitionSize> partitions{};
  /// For the columns of the table's order or, without one, for its first few.
  std::vector<Clustering> clustering{};
  /// What expire_snapshots() and remove_orphan_files() would take by default.
  int64_t expirable_snapshots = 0;
  FileTotals expirable{};
  FileTotals orphans{};
  std::vector<Finding> findings{};
};

/// Reads metadata and lists the table's folder, at the catalog's current version.
Health examine(Table& table, const std::stop_token& stop = {});

struct MaintainOptions {
  bool dry_run = false;
  /// Hears of each finding once it is mended, or would be, and of those that are left to the owner.
  std::function<void(const Finding&)> report{};
  std::stop_token stop{};
};

/// Mends what examine() finds. It commits nothing to a healthy table. Returns how many it mended.
int64_t maintain(Table& table, const MaintainOptions& options = {});

struct VerifyOptions {
  /// Reads every row, and not only footers.
  bool deep = false;
  std::stop_token stop{};
};

struct Verification {
  struct Problem {
    std::string location;
    std::string message;
  };
  /// The data and delete files of all snapshots.
  FileTotals checked{};
  /// Sorted by location.
  std::vector<Problem> problems{};
};

/// Holds every file of every snapshot against its manifest entry.
Verification verify(const Table& table, const VerifyOptions& options = {});

}  // namespace serac
