#pragma once

#include "simulation/ingest_run.h"

namespace serac::simulation {

/// Runs jobs beside upkeep and another writer, under faults. Then the faults end, and a last job
/// reads what is left of the topic.
void run_ingest_clients(IngestRun& run);

}  // namespace serac::simulation
