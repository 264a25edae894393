#include "sql/modify/row_binder.h"

#include <algorithm>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_dependent_join.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <span>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "sql/catalog/table_entry.h"
#include "sql/insert/insert.h"
#include "sql/modify/hash_join.h"
#include "sql/modify/row_operators.h"
#include "sql/modify/row_query.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::LogicalOperator;
using duckdb::LogicalType;
using Kind = duckdb::LogicalOperatorType;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;
using Expressions = duckdb::vector<ExpressionPtr>;
using OperatorPtr = duckdb::unique_ptr<LogicalOperator>;

/// The query's own projection, below the plans of WITH.
OperatorPtr& projection_in(OperatorPtr& op) {
  return op->type == Kind::LOGICAL_PROJECTION ? op : projection_in(op->children.back());
}

void refuse_more_than_one_row(const LogicalOperator& projection) {
  for (const LogicalOperator* op = projection.children[0].get();
       op->type != Kind::LOGICAL_PROJECTION && op->type != Kind::LOGICAL_GET &&
       !op->children.empty();
       op = op->children[0].get()) {
    if (op->type == Kind::LOGICAL_WINDOW || op->type == Kind::LOGICAL_UNNEST) {
      fail(
          ErrorKind::Invalid,
          "a window function or UNNEST cannot be used in a value or in WHEN: put it in a subquery");
    }
  }
}

bool gives(LogicalOperator& op, duckdb::ColumnBinding column) {
  return std::ranges::contains(op.GetColumnBindings(), column);
}

/// DuckDB joins each subquery of an expression on top of the rows, here those of an outer join.
/// Null if the column is one of theirs.
LogicalOperator* subquery_that_gives(duckdb::ColumnBinding column, LogicalOperator& op) {
  using duckdb::JoinType;
  if (op.type == Kind::LOGICAL_COMPARISON_JOIN || op.type == Kind::LOGICAL_DEPENDENT_JOIN) {
    const JoinType type = op.Cast<duckdb::LogicalJoin>().join_type;
    if (type != JoinType::MARK && type != JoinType::SINGLE) return nullptr;
  } else if (op.type != Kind::LOGICAL_CROSS_PRODUCT) {
    return nullptr;
  }
  return gives(*op.children[0], column) ? subquery_that_gives(column, *op.children[0]) : &op;
}

/// Turns what the query selected into the plan's expressions.
class Completer {
 public:
  Completer(duckdb::ClientContext& context, const RowQuery& query, const Relation& relation,
            duckdb::LogicalProjection& projection, std::span<const std::string> names)
      : context_(context),
        query_(query),
        fields_(relation.schema().fields),
        field_names_(duckdb_names(fields_)),
        expressions_(projection.expressions),
        rows_(*projection.children[0]),
        names_(names),
        target_(
            expressions_[RowPlan::kFile]->Cast<BoundColumnRefExpression>().binding.table_index) {}

  void complete() {
    for (const RowPlan::Case& of_case : query_.plan.cases) {
      for (const RowPlan::Clause& clause : of_case.clauses) complete(clause, of_case.sides);
    }
    expressions_.resize(query_.expression_count);
  }

 private:
  void complete(const RowPlan::Clause& clause, RowPlan::Sides sides) {
    if (clause.condition) {
      check_sides(*expressions_[*clause.condition], sides);
      cast(*clause.condition, LogicalType::BOOLEAN);
    }
    for (size_t i = 0; i < clause.values.size(); ++i) {
      const size_t place = clause.values[i];
      if (clause.action == RowPlan::Action::Fail) {
        cast(place, LogicalType::VARCHAR);
      } else if (i == fields_.size()) {
        cast(place, LogicalType::BIGINT);
      } else {
        check_sides(*expressions_[place], sides);
        if (query_.starred.contains(place)) expressions_[place] = source_column(i).Copy();
        check_conversion(expressions_[place]->return_type, fields_[i]);
        cast(place, to_duckdb(fields_[i].type));
      }
    }
  }

  void cast(size_t place, const LogicalType& type) {
    expressions_[place] =
        duckdb::BoundCastExpression::AddCastToType(context_, std::move(expressions_[place]), type);
  }

  const duckdb::Expression& source_column(size_t column) const {
    const size_t first = query_.expression_count;
    const size_t count = expressions_.size() - first - query_.after_source;
    const std::string& name = field_names_[column];
    const auto is_same = [&](const std::string& other) {
      return equals_ignoring_case(other, name);
    };
    const auto names = names_.subspan(first, count);
    if (const auto matches = std::ranges::count_if(names, is_same); matches != 1) {
      fail(ErrorKind::Invalid,
           "* takes each of the table's columns from the source by name, and the source has {} "
           "'{}'",
           matches == 0 ? "no column" : "more than one column", name);
    }
    return *expressions_[first + (std::ranges::find_if(names, is_same) - names.begin())];
  }

  /// The side that has no row would silently give NULL.
  void check_sides(const duckdb::Expression& expression, RowPlan::Sides sides) const {
    if (sides == RowPlan::Sides::Both) return;
    duckdb::ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
        expression, [&](const BoundColumnRefExpression& column) {
          check_side(column.binding, column.GetName(), sides);
        });
  }

  void check_side(duckdb::ColumnBinding column, const std::string& name,
                  RowPlan::Sides sides) const {
    if (LogicalOperator* join = subquery_that_gives(column, rows_)) {
      return check_subquery(*join, sides);
    }
    const bool has_target = sides == RowPlan::Sides::TargetOnly;
    if ((column.table_index == target_) == has_target) return;
    fail(ErrorKind::Invalid, "WHEN NOT MATCHED{} has no {} row, so it cannot use its '{}'",
         has_target ? " BY SOURCE" : "", has_target ? "source" : "target", name);
  }

  void check_subquery(LogicalOperator& join, RowPlan::Sides sides) const {
    if (join.type == Kind::LOGICAL_COMPARISON_JOIN) {
      for (const auto& test : join.Cast<duckdb::LogicalComparisonJoin>().conditions) {
        check_sides(*test.left, sides);
      }
    } else if (join.type == Kind::LOGICAL_DEPENDENT_JOIN) {
      const auto& correlated = join.Cast<duckdb::LogicalDependentJoin>();
      for (const ExpressionPtr& tested : correlated.expression_children)
        check_sides(*tested, sides);
      for (const duckdb::CorrelatedColumnInfo& column : correlated.correlated_columns) {
        // DuckDB may add a row number of its own.
        if (gives(*join.children[0], column.binding))
          check_side(column.binding, column.name, sides);
      }
    }
  }

  duckdb::ClientContext& context_;
  const RowQuery& query_;
  const std::vector<Field>& fields_;
  duckdb::vector<std::string> field_names_;
  Expressions& expressions_;
  LogicalOperator& rows_;
  std::span<const std::string> names_;
  duckdb::idx_t target_;
};

/// Takes the projection's expressions, and leaves it only the columns that they need. So a value is
/// worked out only for the rows of its clause, and cannot fail on others.
Expressions lift_expressions(duckdb::LogicalProjection& projection) {
  Expressions lifted = std::exchange(projection.expressions, {});
  duckdb::column_binding_map_t<duckdb::idx_t> places;
  for (ExpressionPtr& expression : lifted) {
    duckdb::ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
        expression, [&](BoundColumnRefExpression& column, ExpressionPtr&) {
          const auto [place, is_new] = places.try_emplace(column.binding, places.size());
          if (is_new) projection.expressions.push_back(column.Copy());
          column.binding = {projection.table_index, place->second};
        });
  }
  return lifted;
}

Expressions references_to(const duckdb::LogicalProjection& projection) {
  Expressions references;
  for (const ExpressionPtr& expression : projection.expressions) {
    references.push_back(duckdb::make_uniq<BoundColumnRefExpression>(
        expression->return_type, duckdb::ColumnBinding(projection.table_index, references.size())));
  }
  return references;
}

}  // namespace

duckdb::BoundStatement bind_row_change(duckdb::Binder& binder, duckdb::SQLStatement& statement,
                                       TableEntry& table) {
  duckdb::ClientContext& context = binder.context;
  Warehouse& warehouse = warehouse_of(context);
  Destination destination = destination_of(table.relation(), warehouse.settings);
  warehouse.statement.target = table.relation();
  RowQuery query = to_query(statement, table);
  binder.SetCanContainNulls(true);
  duckdb::BoundStatement bound = binder.Bind(static_cast<duckdb::SQLStatement&>(*query.select));

  OperatorPtr& rows = projection_in(bound.plan);
  auto& projection = rows->Cast<duckdb::LogicalProjection>();
  refuse_more_than_one_row(projection);
  Completer(context, query, table.relation(), projection, bound.names).complete();
  if (query.plan.command == RowCommand::Merge) prefer_hash_join(projection.children[0]);
  Expressions expressions;
  if (query.is_distinct) {
    expressions = references_to(projection);
    auto distinct = duckdb::make_uniq<duckdb::LogicalDistinct>(references_to(projection),
                                                               duckdb::DistinctType::DISTINCT);
    distinct->AddChild(std::move(rows));
    rows = std::move(distinct);
  } else {
    expressions = lift_expressions(projection);
  }

  duckdb::StatementProperties& properties = binder.GetStatementProperties();
  properties.RegisterDBModify(table.catalog, context,
                              duckdb::DatabaseModificationType::UPDATE_DATA);
  properties.output_type = duckdb::QueryResultOutputType::FORCE_MATERIALIZED;
  properties.return_type = duckdb::StatementReturnType::CHANGED_ROWS;
  duckdb::BoundStatement result;
  result.names = {"Count"};
  result.types = {LogicalType::BIGINT};
  result.plan = change_rows(std::move(destination), std::move(query.plan), std::move(expressions),
                            std::move(bound.plan));
  return result;
}

}  // namespace serac::sql
