#pragma once

#include <functional>

namespace duckdb {
class BaseTableRef;
class ParsedExpression;
class QueryNode;
}  // namespace duckdb

namespace serac::sql {

struct QueryVisitor {
  /// For each name in a FROM that is not of a WITH query.
  std::function<void(duckdb::BaseTableRef&)> table = [](duckdb::BaseTableRef&) {};
  std::function<void(const duckdb::ParsedExpression&)> expression =
      [](const duckdb::ParsedExpression&) {};
};

/// Visits a parsed query at every depth.
void walk_query(duckdb::QueryNode& query, const QueryVisitor& visitor);

/// Whether a `*` or COLUMNS() decides which columns it has.
bool has_star(const duckdb::QueryNode& query);

}  // namespace serac::sql
