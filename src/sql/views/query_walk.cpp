#include "sql/views/query_walk.h"

#include <algorithm>
#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/recursive_cte_node.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/query_node/set_operation_node.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/joinref.hpp>
#include <duckdb/parser/tableref/pivotref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>

namespace serac::sql {
namespace {

using duckdb::ParsedExpression;
using duckdb::QueryNode;
using duckdb::QueryNodeType;
using duckdb::TableReferenceType;
using Iterator = duckdb::ParsedExpressionIterator;

/// DuckDB's own walk does not say which WITH queries are in scope.
class Walk {
 public:
  explicit Walk(const QueryVisitor& visitor) : visitor_(visitor) {}

  void query(QueryNode& node) const {
    Walk inside = *this;
    for (auto& [name, with] : node.cte_map.map) {
      inside.query(*with->query->node);
      inside.with_names_.insert(name);
    }
    if (node.type == QueryNodeType::RECURSIVE_CTE_NODE) {
      auto& recursive = node.Cast<duckdb::RecursiveCTENode>();
      inside.with_names_.insert(recursive.ctename);
      inside.query(*recursive.left);
      inside.query(*recursive.right);
    } else if (node.type == QueryNodeType::SET_OPERATION_NODE) {
      for (auto& child : node.Cast<duckdb::SetOperationNode>().children) inside.query(*child);
    } else {
      inside.select(node.Cast<duckdb::SelectNode>());
    }
    Iterator::EnumerateQueryNodeModifiers(node, [&](auto& child) { inside.expression(child); });
  }

 private:
  using ExpressionPtr = duckdb::unique_ptr<ParsedExpression>;

  void select(duckdb::SelectNode& node) const {
    table(*node.from_table);
    for (auto* list : {&node.select_list, &node.groups.group_expressions}) {
      for (const ExpressionPtr& item : *list) expression(item);
    }
    for (auto* clause : {&node.where_clause, &node.having, &node.qualify}) expression(*clause);
  }

  void table(duckdb::TableRef& from) const {
    if (from.type == TableReferenceType::BASE_TABLE) {
      auto& named = from.Cast<duckdb::BaseTableRef>();
      if (!named.schema_name.empty() || !with_names_.contains(named.table_name)) {
        visitor_.table(named);
      }
    } else if (from.type == TableReferenceType::SUBQUERY) {
      query(*from.Cast<duckdb::SubqueryRef>().subquery->node);
    } else if (from.type == TableReferenceType::JOIN) {
      auto& join = from.Cast<duckdb::JoinRef>();
      table(*join.left);
      table(*join.right);
      expression(join.condition);
    } else if (from.type == TableReferenceType::PIVOT) {
      auto& pivot = from.Cast<duckdb::PivotRef>();
      table(*pivot.source);
      for (const ExpressionPtr& aggregate : pivot.aggregates) expression(aggregate);
    } else {
      Iterator::EnumerateTableRefChildren(from, [&](ExpressionPtr& child) { expression(child); });
    }
  }

  void expression(const ExpressionPtr& value) const {
    if (!value) return;
    visitor_.expression(*value);
    if (value->GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY) {
      query(*value->Cast<duckdb::SubqueryExpression>().subquery->node);
    }
    Iterator::EnumerateChildren(*value, [&](ExpressionPtr& child) { expression(child); });
  }

  const QueryVisitor& visitor_;
  duckdb::case_insensitive_set_t with_names_;
};

bool holds_star(const ParsedExpression& value) {
  bool found = value.GetExpressionClass() == duckdb::ExpressionClass::STAR;
  Iterator::EnumerateChildren(value,
                              [&](const ParsedExpression& child) { found |= holds_star(child); });
  return found;
}

}  // namespace

void walk_query(QueryNode& query, const QueryVisitor& visitor) { Walk(visitor).query(query); }

bool has_star(const QueryNode& query) {
  if (query.type == QueryNodeType::SET_OPERATION_NODE) {
    return std::ranges::any_of(query.Cast<duckdb::SetOperationNode>().children,
                               [](const auto& child) { return has_star(*child); });
  }
  if (query.type != QueryNodeType::SELECT_NODE) return false;
  const auto& select = query.Cast<duckdb::SelectNode>();
  // DuckDB reads VALUES as a star, over columns whose names other dialects do not share.
  return select.from_table->type != TableReferenceType::EXPRESSION_LIST &&
         std::ranges::any_of(select.select_list,
                             [](const auto& item) { return holds_star(*item); });
}

}  // namespace serac::sql
