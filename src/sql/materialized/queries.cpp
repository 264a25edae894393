#include "sql/materialized/queries.h"

#include <algorithm>
#include <duckdb/main/client_context.hpp>
#include <duckdb/parser/expression/between_expression.hpp>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/conjunction_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/operator_expression.hpp>
#include <duckdb/parser/expression/star_expression.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/tableref/column_data_ref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <format>

#include "base/text.h"

namespace serac::sql {
namespace {

using duckdb::ExpressionType;
using duckdb::make_uniq;
using Test = duckdb::unique_ptr<duckdb::ParsedExpression>;

/// Beyond these, a filter costs more to plan than it is likely to skip.
constexpr size_t kMaxListedValues = 1000;
constexpr size_t kMaxFilteredColumns = 8;

duckdb::unique_ptr<duckdb::SelectNode> select_from(Node query, const Names& columns) {
  auto select = make_uniq<duckdb::SelectNode>();
  select->from_table = make_uniq<duckdb::SubqueryRef>(as_statement(std::move(query)), "given");
  select->from_table->column_name_alias = columns;
  return select;
}

bool has_plain_order(const duckdb::LogicalType& type) {
  using Id = duckdb::LogicalTypeId;
  const Id id = type.id();
  return !type.HasAlias() &&
         (type.IsIntegral() || id == Id::DECIMAL || id == Id::VARCHAR || id == Id::UUID ||
          id == Id::DATE || id == Id::TIMESTAMP || id == Id::TIMESTAMP_TZ);
}

Test combined(ExpressionType kind, Test left, Test right) {
  return make_uniq<duckdb::ConjunctionExpression>(kind, std::move(left), std::move(right));
}

Test enclosing_test(Engine& engine, const HeldRows& rows, const std::string& name) {
  const std::string listed = rows.size() <= kMaxListedValues
                                 ? std::format("list(DISTINCT {0}) FILTER ({0} IS NOT NULL)", name)
                                 : "NULL";
  Cursor cursor = engine.select(as_statement(
      Composed(std::format("SELECT min({0}), max({0}), count({0}) < count(*), {1} FROM held", name,
                           listed))
          .with("held", rows.node())
          .node()));
  const auto found = cursor.next();
  const auto column = [&] { return make_uniq<duckdb::ColumnRefExpression>(name); };
  const auto constant = [](const duckdb::Value& value) {
    return make_uniq<duckdb::ConstantExpression>(value);
  };
  Test is_null = make_uniq<duckdb::OperatorExpression>(ExpressionType::OPERATOR_IS_NULL, column());
  if (found->GetValue(0, 0).IsNull()) return is_null;

  Test test = make_uniq<duckdb::BetweenExpression>(column(), constant(found->GetValue(0, 0)),
                                                   constant(found->GetValue(1, 0)));
  if (const duckdb::Value values = found->GetValue(3, 0); !values.IsNull()) {
    auto is_listed = make_uniq<duckdb::OperatorExpression>(ExpressionType::COMPARE_IN, column());
    for (const duckdb::Value& value : duckdb::ListValue::GetChildren(values)) {
      is_listed->children.push_back(constant(value));
    }
    test = combined(ExpressionType::CONJUNCTION_AND, std::move(test), std::move(is_listed));
  }
  if (!found->GetValue(2, 0).GetValue<bool>()) return test;
  return combined(ExpressionType::CONJUNCTION_OR, std::move(test), std::move(is_null));
}

}  // namespace

Names numbered(std::string_view prefix, size_t count) {
  Names names;
  for (size_t i = 0; i < count; ++i) names.push_back(std::format("{}{}", prefix, i));
  return names;
}

std::string for_each_name(const Names& names, std::string_view pattern,
                          std::string_view separator) {
  std::vector<std::string> parts;
  for (const std::string& name : names) parts.push_back(replace_all(pattern, "{0}", name));
  return join(parts, separator);
}

std::string agree_in(const Names& columns, std::string_view a, std::string_view b) {
  return for_each_name(columns, std::format("{}.{{0}} IS NOT DISTINCT FROM {}.{{0}}", a, b),
                       " AND ");
}

Composed::Composed(const std::string& sql) {
  duckdb::Parser parser;
  parser.ParseQuery(sql);
  node_ = std::move(parser.statements.at(0)->Cast<duckdb::SelectStatement>().node);
}

Composed&& Composed::with(const std::string& name, Node part, const Names& columns) && {
  auto info = make_uniq<duckdb::CommonTableExpressionInfo>();
  info->query = as_statement(std::move(part));
  info->aliases = columns;
  node_->cte_map.map[name] = std::move(info);
  return std::move(*this);
}

duckdb::unique_ptr<duckdb::SelectStatement> as_statement(Node query) {
  auto statement = make_uniq<duckdb::SelectStatement>();
  statement->node = std::move(query);
  return statement;
}

Types types_of(Engine& engine, const duckdb::QueryNode& query) {
  Types types;
  inspect_query(engine, query, [&](duckdb::BoundStatement& bound) { types = bound.types; });
  return types;
}

Node selected(const std::string& items, Node query, const Names& columns) {
  auto select = select_from(std::move(query), columns);
  select->select_list = duckdb::Parser::ParseExpressionList(items);
  return select;
}

Node cast_to(const Types& types, Node query) {
  const Names names = numbered("cast", types.size());
  auto select = select_from(std::move(query), names);
  for (size_t i = 0; i < types.size(); ++i) {
    select->select_list.push_back(make_uniq<duckdb::CastExpression>(
        types[i], make_uniq<duckdb::ColumnRefExpression>(names[i])));
  }
  return select;
}

HeldRows HeldRows::none(Engine& engine, Names names, const Types& types) {
  return {std::move(names),
          duckdb::make_shared_ptr<duckdb::ColumnDataCollection>(engine.context(), types)};
}

HeldRows HeldRows::of(Engine& engine, Names names, Node query) {
  Cursor cursor = engine.select(as_statement(std::move(query)));
  HeldRows held = none(engine, std::move(names), cursor.columns().types);
  while (const auto chunk = cursor.next()) held.rows->Append(*chunk);
  return held;
}

Node HeldRows::node() const {
  auto select = make_uniq<duckdb::SelectNode>();
  select->select_list.push_back(make_uniq<duckdb::StarExpression>());
  select->from_table = make_uniq<duckdb::ColumnDataRef>(rows, names);
  select->from_table->alias = "held rows";
  return select;
}

Test enclosing_filter(Engine& engine, const HeldRows& rows, const Names& columns) {
  Test all = make_uniq<duckdb::ConstantExpression>(duckdb::Value::BOOLEAN(true));
  size_t tested = 0;
  for (const std::string& name : columns) {
    const auto place = std::ranges::find(rows.names, name) - rows.names.begin();
    if (!has_plain_order(rows.rows->Types()[place])) continue;
    all = combined(ExpressionType::CONJUNCTION_AND, std::move(all),
                   enclosing_test(engine, rows, name));
    if (++tested == kMaxFilteredColumns) break;
  }
  return all;
}

Node filtered(Node query, const Names& columns, const duckdb::ParsedExpression& filter) {
  auto select = select_from(std::move(query), columns);
  select->select_list.push_back(make_uniq<duckdb::StarExpression>());
  select->where_clause = filter.Copy();
  return select;
}

}  // namespace serac::sql
