#pragma once

#include "simulation/world.h"

namespace serac::simulation {

/// Runs some writers and readers until all have finished, and fills in the world's history. A
/// client whose process dies starts another.
void run_clients(World& world);

}  // namespace serac::simulation
