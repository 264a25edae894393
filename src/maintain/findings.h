#pragma once

#include "maintain/job.h"
#include "serac/health.h"

namespace serac {

/// As examine() and maintain().
Health examine_table(Job& job);
int64_t maintain_table(Job& job, const MaintainOptions& options);

}  // namespace serac
