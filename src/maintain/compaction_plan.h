#pragma once

#include <vector>

#include "maintain/rewrite_settings.h"
#include "scan/scan_plan.h"

namespace serac {

/// Data files that are rewritten together: those of one partition, or those of other specs than the
/// new files'.
struct FileGroup {
  /// Each with all of its deletes, and no residual.
  std::vector<ScanTask> tasks{};
  int64_t bytes = 0;
  /// Whether it is worth rewriting for something other than the files' sizes.
  bool is_due = false;
};

struct DeleteCounts {
  int64_t files = 0;
  /// Only those of delete files that name no other data file.
  int64_t rows = 0;
};
DeleteCounts deletes_of(const ScanTask& task);

/// Chooses among the files that may hold a row that passes the filter.
std::vector<FileGroup> plan_compaction(const ScanSource& source, const Expr& filter,
                                       const RewriteSettings& settings);

}  // namespace serac
