#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "maintain/compaction_plan.h"

namespace serac::ingestion {

/// What a table that is written all the time needs next. Small files are joined with those of about
/// their size, so that a row is rewritten a few times and not at every turn.
struct UpkeepPlan {
  /// Those of the partitions that are furthest behind come first, up to about a gigabyte.
  std::vector<FileGroup> groups{};
  /// The most small files that one partition has, or delete files that one data file has.
  int64_t backlog = 0;
  bool backlog_is_of_deletes = false;
  /// Whether two thirds of the rows of a large table are deleted ones.
  bool is_mostly_deleted = false;
};

/// While a job `is_catching_up`, more is left for later, when one rewrite does the work of several.
UpkeepPlan plan_upkeep(const ScanSource& source, bool is_catching_up = false);

}  // namespace serac::ingestion
