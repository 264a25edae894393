#pragma once

#include <cstdint>
#include <set>

#include "simulation/ingest_run.h"

namespace serac::simulation {

/// From a task: reads these partitions, as `serac ingest` does, and starts again whenever it dies
/// or is stopped. It returns at their end, once it is fenced off, or after so many calls.
void run_job(IngestRun& run, const std::set<int32_t>& partitions, int64_t most_calls);

}  // namespace serac::simulation
