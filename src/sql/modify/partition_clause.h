#pragma once

#include <duckdb/planner/bound_statement.hpp>

#include "sql/syntax/insert_clause.h"

namespace duckdb {
class Binder;
class InsertStatement;
}  // namespace duckdb

namespace serac::sql {

class TableEntry;

/// Binds the INSERT with the clause's values filled in, and sets the statement's `overwrite`.
duckdb::BoundStatement bind_insert_clause(duckdb::Binder& binder, duckdb::InsertStatement& insert,
                                          const TableEntry& table, const InsertClause& clause);

}  // namespace serac::sql
