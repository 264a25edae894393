#pragma once

#include <vector>

#include "serac/table.h"
#include "simulation/history.h"
#include "support/seeded.h"

namespace serac::simulation {

/// Fills in a statement that has its number, and that makes sense on the table as it is shown.
void choose_statement(test::Dice& dice, const Table& table, Statement& statement);
/// The same for a CreateTable.
void choose_definition(test::Dice& dice, Statement& statement);
/// One of the table's branches, mostly main.
std::string choose_branch(test::Dice& dice, const Table& table);

/// Runs any but a CreateTable, and notes what it returned.
void run_statement(Table& table, Statement& statement);

/// Metadata columns, if the scan has them, are among the values.
std::vector<Values> read_values(const Scan& scan);

}  // namespace serac::simulation
