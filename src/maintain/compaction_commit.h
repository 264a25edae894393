#pragma once

#include <string>
#include <vector>

#include "maintain/carry_over.h"
#include "maintain/job.h"
#include "maintain/rewrite_settings.h"
#include "serac/maintenance.h"

namespace serac {

/// Commits the copies in place of the originals, which were read from `start`, and drops the delete
/// files that nothing needs then. Position deletes that have come since are carried over to the
/// copies. A group that another writer has changed in any other way is ErrorKind::Conflict or,
/// under partial progress, counts as failed. Copies that are not committed are removed.
RewriteResult commit_compaction(Job& job, const ScanSource& start, const std::string& branch,
                                const RewriteSettings& settings,
                                std::vector<RewrittenGroup> groups);

}  // namespace serac
