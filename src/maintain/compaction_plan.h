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

/// Chooses among the files that may hold a row that passes the filter.
std::vector<FileGroup> plan_compaction(const ScanSource& source, const Expr& filter,
                                       const RewriteSettings& settings);

}  // namespace serac
