#pragma once

#include <optional>
#include <string>

#include "sql/engine.h"
#include "sql/syntax/script.h"

namespace serac::sql {

/// Respells Trino's ALTER TABLE t EXECUTE procedure(name => value, ...) [WHERE condition] as the
/// CALL that does the same. Nothing for any other statement.
std::optional<std::string> execute_as_call(Engine& engine, const StatementText& statement);

}  // namespace serac::sql
