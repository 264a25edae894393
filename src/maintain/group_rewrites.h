#pragma once

#include <span>
#include <vector>

#include "maintain/carry_over.h"
#include "maintain/compaction_plan.h"
#include "tasks/envelope.h"

// Copying the rows of a compaction's groups, here or in other processes.

namespace serac {

/// Takes the groups' tasks. Uses the workers, if they have a function.
std::vector<RewrittenGroup> copy_groups(const ScanSource& start, const FileLayout& layout,
                                        int64_t most_at_once, const Workers& workers,
                                        std::span<FileGroup> groups);

/// What a worker does with one of copy_groups()'s tasks.
TaskOutput run_compaction_task(const TableState& table, Unpacker& body,
                               const std::stop_token& stop);

}  // namespace serac
