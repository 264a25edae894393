#pragma once

#include <memory>
#include <optional>

#include "sql/syntax/insert_clause.h"

namespace duckdb {
struct DBConfig;
class SQLStatement;
}  // namespace duckdb

// DuckDB's binder differs from Spark on what DELETE, UPDATE and MERGE mean, and has no overwrite.
// So each such statement reaches it as a stand-in, whose plan is then replaced by the real one.
// That happens whenever the statement is bound, so EXPLAIN and PREPARE need nothing more.

namespace serac::sql {

/// Returns any other statement as it is.
std::unique_ptr<duckdb::SQLStatement> with_stand_in(std::unique_ptr<duckdb::SQLStatement> statement,
                                                    std::optional<InsertClause> clause);

/// Register it before the extensions that look at bound plans.
void register_change_statements(duckdb::DBConfig& config);

}  // namespace serac::sql
