#pragma once

#include <vector>

#include "maintain/compaction_plan.h"
#include "maintain/job.h"
#include "maintain/rewrite_settings.h"
#include "serac/maintenance.h"

// The jobs of serac/maintenance.h that replace files and leave rows as they are.

namespace serac {

RewriteResult compact(Job& job, const RewriteRequest& request);
/// Rewrites these files of main, as `start` has them, in one commit. A group that another writer
/// changes meanwhile counts as failed.
RewriteResult compact_groups(Job& job, const ScanSource& start, std::span<FileGroup> groups);

RewriteResult compact_position_deletes(Job& job, const RewriteRequest& request);
/// How many files compact_position_deletes() would replace by default.
int64_t count_position_deletes_to_compact(const Job& job);

RewriteResult regroup_manifests(Job& job, const ManifestOptions& options);

}  // namespace serac
