#pragma once

#include "serac/table.h"
#include "simulation/world.h"

namespace serac::simulation {

/// As choose_statement() and run_statement(), for the verbs from Compact on.
void choose_maintenance(World& world, const Table& table, Statement& statement);
void run_maintenance(Table& table, Statement& statement);

}  // namespace serac::simulation
