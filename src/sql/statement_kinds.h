#pragma once

#include <duckdb/parser/statement/select_statement.hpp>
#include <memory>
#include <string>

namespace duckdb {
class QueryResult;
}

// What the engine needs to know of DuckDB's statements.

namespace serac::sql {

/// Throws for any other statement.
duckdb::unique_ptr<duckdb::SelectStatement> as_select(
    std::unique_ptr<duckdb::SQLStatement> statement);
std::unique_ptr<duckdb::SQLStatement> prepared_as(const std::string& name,
                                                  std::unique_ptr<duckdb::SQLStatement> statement);

/// Rewriting the expressions of a list of constants costs more than evaluating them.
bool repays_optimizing(const duckdb::SQLStatement& statement);
/// Whether binding it may show that it changes the warehouse.
bool may_write(const duckdb::SQLStatement& statement);
/// DuckDB would begin or end its own transaction alone.
void refuse_explained_transaction(const duckdb::SQLStatement& statement);

bool returns_rows(const duckdb::QueryResult& result);

}  // namespace serac::sql
