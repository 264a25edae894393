#pragma once

#include <duckdb/planner/bound_statement.hpp>

namespace duckdb {
class Binder;
class SQLStatement;
}  // namespace duckdb

namespace serac::sql {

class TableEntry;

/// Binds a DELETE, UPDATE or MERGE of the table, and uses the statement up.
duckdb::BoundStatement bind_row_change(duckdb::Binder& binder, duckdb::SQLStatement& statement,
                                       TableEntry& table);

}  // namespace serac::sql
