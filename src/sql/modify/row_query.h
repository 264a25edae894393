#pragma once

#include <cstddef>
#include <duckdb/parser/statement/select_statement.hpp>
#include <set>

#include "sql/modify/row_plan.h"

namespace duckdb {
class BaseTableRef;
}

namespace serac::sql {

class TableEntry;

/// A DELETE, UPDATE or MERGE as a query that finds its rows.
struct RowQuery {
  /// It selects the plan's expressions, not yet cast. If `starred` has any, `*` follows them: the
  /// source's columns, and then `after_source` others.
  duckdb::unique_ptr<duckdb::SelectStatement> select;
  size_t expression_count = 0;
  RowPlan plan;
  /// Places that hold a NULL for now, where a source's column belongs.
  std::set<size_t> starred{};
  size_t after_source = 0;
  /// For UPDATE ... FROM, where matches that give a row the same values count as one.
  bool is_distinct = false;
};

/// Both take a DELETE, UPDATE or MERGE, which the second uses up.
duckdb::BaseTableRef& target_of(duckdb::SQLStatement& statement);
RowQuery to_query(duckdb::SQLStatement& statement, const TableEntry& table);

}  // namespace serac::sql
