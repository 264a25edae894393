#pragma once

#include "maintain/job.h"
#include "serac/maintenance.h"

namespace serac {

/// As rewrite_table_path(). The job needs no catalog.
PathResult stage_relocation(const Job& job, const PathOptions& options);

}  // namespace serac
