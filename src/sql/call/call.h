#pragma once

#include <optional>

#include "sql/engine.h"
#include "sql/syntax/script.h"

namespace serac::sql {

/// Runs CALL system.NAME(...). Nothing for any other statement.
std::optional<Cursor> run_call(Engine& engine, const StatementText& statement);

}  // namespace serac::sql
