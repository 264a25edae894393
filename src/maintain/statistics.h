#pragma once

#include <string>

#include "maintain/job.h"
#include "serac/maintenance.h"

namespace serac {

/// As compute_table_stats() and compute_partition_stats().
std::string add_table_statistics(Job& job, const StatisticsOptions& options);
std::string add_partition_statistics(Job& job, const StatisticsOptions& options);

}  // namespace serac
