#include "sql/modify/partition_clause.h"

#include <algorithm>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <map>
#include <set>

#include "base/error.h"
#include "sql/catalog/table_entry.h"
#include "sql/insert/insert.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

size_t partition_column(const TableEntry& table, const std::string& name) {
  const Relation& relation = table.relation();
  if (table.ColumnExists(name)) {
    const size_t index = table.GetColumn(name).Logical().index;
    for (const PartitionField& field : relation.table.metadata->spec().fields) {
      if (field.transform.kind == Transform::Kind::Identity &&
          field.source_id == relation.schema().fields[index].id) {
        return index;
      }
    }
  }
  fail(
      ErrorKind::Invalid,
      "PARTITION takes only columns that {} is partitioned by without a transform, and '{}' is not "
      "one; to replace the partitions that get rows, SET spark.sql.sources.partitionOverwriteMode "
      "= dynamic",
      relation.name(), name);
}

/// Whether a value is still what the user wrote, once cast to its column's type. One that was
/// rounded, or a date that was taken for a subtraction, would name another partition and replace
/// it.
bool names_same_value(duckdb::ClientContext& context, const std::string& text,
                      const duckdb::Value& given, const duckdb::Value& cast) {
  using duckdb::LogicalType;
  if (cast.type() == LogicalType::VARCHAR) {
    return !given.type().IsNumeric() || given.ToString() == text;
  }
  if (!cast.type().IsNumeric() || cast.type().IsFloating()) return true;
  if (given.type().IsNumeric()) return cast.CastAs(context, given.type()) == given;
  // By way of text on both sides, so that equal numbers give the same double.
  const auto as_double = [&](const duckdb::Value& number) {
    return duckdb::Value(number.ToString()).CastAs(context, LogicalType::DOUBLE);
  };
  return given.type() != LogicalType::VARCHAR || as_double(given) == as_double(cast);
}

duckdb::Value evaluate(duckdb::Binder& binder, const std::string& text, const Field& field) {
  duckdb::ClientContext& context = binder.context;
  auto parsed = duckdb::Parser::ParseExpressionList(text, context.GetParserOptions());
  if (parsed.size() != 1 || parsed[0]->HasParameter()) {
    fail(ErrorKind::Invalid, "PARTITION needs a constant for '{}'", field.name);
  }
  const auto scope = duckdb::Binder::CreateBinder(context);
  scope->SetCanContainNulls(true);
  auto bound = duckdb::ConstantBinder(*scope, context, "PARTITION").Bind(parsed[0]);
  check_conversion(bound->return_type, field);
  const duckdb::Value given = duckdb::ExpressionExecutor::EvaluateScalar(context, *bound, true);
  duckdb::Value value = given.CastAs(context, to_duckdb(field.type));
  if (!given.IsNull() && !names_same_value(context, text, given, value)) {
    fail(ErrorKind::Invalid, "column '{}' is a {}, which cannot hold {}{}", field.name,
         field.type.to_string(), text,
         field.type.id == TypeId::String ? ": put it in single quotes" : "");
  }
  return value;
}

Expr has_value(const Field& field, const duckdb::Value& value) {
  if (value.IsNull()) return predicate(Op::IsNull, field.id, field.type);
  std::optional<Value> converted = to_iceberg(field.type, value);
  if (!converted) {
    fail(ErrorKind::Invalid, "column '{}' is a {}, which cannot hold {}", field.name,
         field.type.to_string(), value.ToString());
  }
  return predicate(Op::In, field.id, field.type, {*std::move(converted)});
}

/// The plans of WITH lie above it.
duckdb::LogicalInsert& insert_in(duckdb::LogicalOperator& op) {
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_INSERT) {
    return op.Cast<duckdb::LogicalInsert>();
  }
  return insert_in(*op.children.back());
}

}  // namespace

duckdb::BoundStatement bind_insert_clause(duckdb::Binder& binder, duckdb::InsertStatement& insert,
                                          const TableEntry& table, const InsertClause& clause) {
  Warehouse& warehouse = warehouse_of(binder.context);
  destination_of(table.relation(), warehouse.settings);
  const std::vector<Field>& fields = table.relation().schema().fields;
  std::set<size_t> named;
  std::map<size_t, duckdb::Value> values;
  std::vector<Expr> filters;
  for (const InsertClause::Column& column : clause.partition) {
    const size_t index = partition_column(table, column.name);
    if (!named.insert(index).second) {
      fail(ErrorKind::Invalid, "PARTITION names '{}' twice", column.name);
    }
    if (column.value.empty()) continue;
    values[index] = evaluate(binder, column.value, fields[index]);
    filters.push_back(has_value(fields[index], values[index]));
  }
  if (!values.empty() && insert.columns.empty() && !insert.default_values &&
      insert.column_order == duckdb::InsertColumnOrder::INSERT_BY_POSITION) {
    for (const duckdb::ColumnDefinition& column : table.GetColumns().Logical()) {
      if (!values.contains(column.Logical().index)) insert.columns.push_back(column.Name());
    }
  }

  duckdb::BoundStatement bound = binder.Bind(static_cast<duckdb::SQLStatement&>(insert));
  duckdb::LogicalInsert& plan = insert_in(*bound.plan);
  for (const auto& [index, value] : values) {
    if (plan.column_index_map.empty() ||
        plan.column_index_map[duckdb::PhysicalIndex(index)] != duckdb::DConstants::INVALID_INDEX) {
      fail(ErrorKind::Invalid, "PARTITION gives '{}' its value, so the rows must not",
           fields[index].name);
    }
    plan.bound_defaults[index] = duckdb::make_uniq<duckdb::BoundConstantExpression>(value);
  }
  if (clause.overwrites) {
    warehouse.statement.overwrite =
        Overwrite{.is_dynamic = warehouse.settings.overwrites_dynamically,
                  .filter = conjunction(std::move(filters))};
  }
  return bound;
}

}  // namespace serac::sql
