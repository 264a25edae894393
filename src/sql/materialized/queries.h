#pragma once

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/engine.h"
#include "sql/views/query_binding.h"

// Builds queries out of others. A user's query stays a tree throughout, since printing one and
// parsing it again can change the types of its constants.

namespace serac::sql {

using Node = duckdb::unique_ptr<duckdb::QueryNode>;
using Names = duckdb::vector<std::string>;
using Types = duckdb::vector<duckdb::LogicalType>;

/// PREFIX0, PREFIX1, ...
Names numbered(std::string_view prefix, size_t count);
/// Repeats `pattern` for each name, which stands in for its {0}.
std::string for_each_name(const Names& names, std::string_view pattern, std::string_view separator);
/// Whether the rows `a` and `b` agree in these columns, where NULL equals NULL.
std::string agree_in(const Names& columns, std::string_view a, std::string_view b);

/// A query's text, with the queries that it reads by name.
class Composed {
 public:
  explicit Composed(const std::string& sql);

  /// A part may read those before it.
  Composed&& with(const std::string& name, Node part, const Names& columns = {}) &&;
  Node node() && { return std::move(node_); }

 private:
  Node node_;
};

duckdb::unique_ptr<duckdb::SelectStatement> as_statement(Node query);

Types types_of(Engine& engine, const duckdb::QueryNode& query);

/// SELECT `items` FROM the query, whose first columns get these names.
Node selected(const std::string& items, Node query, const Names& columns);
/// Its first columns, cast.
Node cast_to(const Types& types, Node query);

/// Rows that several queries read. They spill beyond DuckDB's memory limit.
struct HeldRows {
  Names names;
  duckdb::shared_ptr<duckdb::ColumnDataCollection> rows;

  static HeldRows none(Engine& engine, Names names, const Types& types);
  static HeldRows of(Engine& engine, Names names, Node query);

  size_t size() const { return rows->Count(); }
  Node node() const;
};

/// A test of `columns` that every row of `rows` passes, in a form that lets scans skip files.
duckdb::unique_ptr<duckdb::ParsedExpression> enclosing_filter(Engine& engine, const HeldRows& rows,
                                                              const Names& columns);
Node filtered(Node query, const Names& columns, const duckdb::ParsedExpression& filter);

}  // namespace serac::sql
