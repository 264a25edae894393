#pragma once

#include <optional>

#include "sql/engine.h"
#include "sql/syntax/script.h"

namespace serac::sql {

/// Runs one statement of Serac's SQL. Iceberg's changes give no cursor.
std::optional<Cursor> run_statement(Engine& engine, const StatementText& statement);

}  // namespace serac::sql
