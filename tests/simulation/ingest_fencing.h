#pragma once

#include "simulation/ingest_run.h"

namespace serac::simulation {

/// Throws a Violation if a copy of a job committed to the table after another had taken over any of
/// its partitions, or was told that it is fenced off when none had. It goes by the history alone.
void check_fencing(const IngestRun& run);

}  // namespace serac::simulation
