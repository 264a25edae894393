#pragma once

#include <set>
#include <vector>

#include "maintain/job.h"
#include "serac/maintenance.h"

// The jobs of serac/maintenance.h that delete files.

namespace serac {

ExpiryResult expire(Job& job, const ExpiryOptions& options);
/// What expire() would take by default.
ExpiryResult preview_expiry(const Job& job);
/// Its snapshots alone, which costs no I/O.
std::set<int64_t> expirable_snapshots(const Job& job);

std::vector<StoredFile> remove_orphans(Job& job, const OrphanOptions& options);
/// What that would take by default. It asks whether it may only if there is something to take.
std::vector<StoredFile> preview_orphans(Job& job);

}  // namespace serac
