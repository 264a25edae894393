#pragma once

#include <string>

#include "sql/engine.h"
#include "sql/syntax/alter_statement.h"

namespace serac::sql {

/// Returns what it did. All but a change of the table's name can be part of a transaction.
std::string run_alter_table(Engine& engine, const AlterTable& statement);

}  // namespace serac::sql
