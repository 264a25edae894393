#include "sql/modify/row_query.h"

#include <algorithm>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/conjunction_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/operator_expression.hpp>
#include <duckdb/parser/expression/star_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/delete_statement.hpp>
#include <duckdb/parser/statement/merge_into_statement.hpp>
#include <duckdb/parser/statement/update_statement.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/emptytableref.hpp>
#include <duckdb/parser/tableref/joinref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <string>
#include <utility>

#include "base/error.h"
#include "sql/catalog/table_entry.h"
#include "sql/modify/assignments.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::make_uniq;
using duckdb::MergeActionCondition;
using duckdb::MergeActionType;
using duckdb::StatementType;
using Action = RowPlan::Action;
using Sides = RowPlan::Sides;
using TablePtr = duckdb::unique_ptr<duckdb::TableRef>;

/// Names a column, and its table of one row, that is NULL where a join found no source row.
constexpr const char* kSourceMarker = "source row";

ParsedPtr constant(duckdb::Value value) {
  return make_uniq<duckdb::ConstantExpression>(std::move(value));
}

ParsedPtr null_test(ParsedPtr operand, bool is_null) {
  using Type = duckdb::ExpressionType;
  return make_uniq<duckdb::OperatorExpression>(
      is_null ? Type::OPERATOR_IS_NULL : Type::OPERATOR_IS_NOT_NULL, std::move(operand));
}

TablePtr cross_product(TablePtr left, TablePtr right) {
  auto join = make_uniq<duckdb::JoinRef>(duckdb::JoinRefType::CROSS);
  join->left = std::move(left);
  join->right = std::move(right);
  return join;
}

TablePtr marker_table() {
  auto node = make_uniq<duckdb::SelectNode>();
  node->select_list.push_back(constant(duckdb::Value::BOOLEAN(true)));
  node->select_list[0]->SetAlias(kSourceMarker);
  node->from_table = make_uniq<duckdb::EmptyTableRef>();
  auto select = make_uniq<duckdb::SelectStatement>();
  select->node = std::move(node);
  return make_uniq<duckdb::SubqueryRef>(std::move(select), kSourceMarker);
}

/// Empty where only DuckDB knows it.
duckdb::vector<std::string> name_of(const duckdb::TableRef& table) {
  if (!table.alias.empty()) return {table.alias};
  if (table.type != duckdb::TableReferenceType::BASE_TABLE) return {};
  const auto& name = table.Cast<duckdb::BaseTableRef>();
  if (name.table_name.contains('.')) return {};
  if (name.schema_name.empty()) return {name.table_name};
  return {name.schema_name, name.table_name};
}

class QueryBuilder {
 public:
  QueryBuilder(const TableEntry& table, duckdb::BaseTableRef& name)
      : target_{table, name.alias}, node_(make_uniq<duckdb::SelectNode>()) {
    // So that no WITH can stand in for the table.
    name.catalog_name = kDatabaseName;
    name.schema_name = table.schema.name;
    name.table_name = table.name;
    add(target_.metadata_column(kFileColumnId));
    add(target_.metadata_column(kPositionColumnId));
  }

  RowQuery build(duckdb::DeleteStatement& statement) {
    node_->from_table = std::move(statement.table);
    for (TablePtr& other : statement.using_clauses) {
      node_->from_table = cross_product(std::move(node_->from_table), std::move(other));
    }
    node_->where_clause = std::move(statement.condition);
    query_.plan.cases.emplace_back().clauses.push_back({Action::Delete});
    return finish(RowCommand::Delete, statement);
  }

  RowQuery build(duckdb::UpdateStatement& statement) {
    node_->from_table = std::move(statement.table);
    if (statement.from_table) {
      node_->from_table =
          cross_product(std::move(node_->from_table), std::move(statement.from_table));
      query_.is_distinct = true;
    }
    node_->where_clause = std::move(statement.set_info->condition);
    RowPlan::Case& only = query_.plan.cases.emplace_back();
    only.refuses_repeats = query_.is_distinct;
    only.clauses.push_back({Action::Update});
    only.clauses[0].values = add_row(updated_row(target_, *statement.set_info), Action::Update);
    return finish(RowCommand::Update, statement);
  }

  RowQuery build(duckdb::MergeIntoStatement& statement) {
    const auto& actions = statement.actions;
    keeps_source_ = actions.contains(MergeActionCondition::WHEN_NOT_MATCHED_BY_TARGET);
    keeps_target_ = actions.contains(MergeActionCondition::WHEN_NOT_MATCHED_BY_SOURCE);
    source_name_ = name_of(*statement.source);
    for (auto& [when, clauses] : statement.actions) {
      const Sides sides = when == MergeActionCondition::WHEN_MATCHED ? Sides::Both
                          : when == MergeActionCondition::WHEN_NOT_MATCHED_BY_TARGET
                              ? Sides::SourceOnly
                              : Sides::TargetOnly;
      query_.plan.cases.push_back(case_of(sides, clauses));
    }
    auto join = make_uniq<duckdb::JoinRef>();
    using duckdb::JoinType;
    join->type = keeps_target_ ? (keeps_source_ ? JoinType::OUTER : JoinType::RIGHT)
                               : (keeps_source_ ? JoinType::LEFT : JoinType::INNER);
    join->left = std::move(statement.source);
    if (keeps_target_) join->left = cross_product(std::move(join->left), marker_table());
    join->right = std::move(statement.target);
    join->condition = std::move(statement.join_condition);
    join->using_columns = std::move(statement.using_columns);
    query_.after_source = column_count() + (keeps_target_ ? 1 : 0) -
                          std::min(join->using_columns.size(), column_count());
    node_->from_table = std::move(join);
    return finish(RowCommand::Merge, statement);
  }

 private:
  size_t column_count() const { return target_.entry.relation().schema().fields.size(); }

  template <typename Statement>
  RowQuery finish(RowCommand command, Statement& statement) {
    if (!statement.returning_list.empty()) {
      fail(ErrorKind::Unsupported, "RETURNING is not supported on an Iceberg table");
    }
    query_.plan.command = command;
    query_.expression_count = node_->select_list.size();
    if (!query_.starred.empty()) node_->select_list.push_back(make_uniq<duckdb::StarExpression>());
    node_->cte_map = std::move(statement.cte_map);
    query_.select = make_uniq<duckdb::SelectStatement>();
    query_.select->node = std::move(node_);
    return std::move(query_);
  }

  /// Where a clause sees only one side, a bare name that both sides may have is that side's.
  void qualify(ParsedPtr& expression) const {
    const duckdb::ExpressionClass kind = expression->GetExpressionClass();
    if (kind == duckdb::ExpressionClass::LAMBDA) return;
    if (kind != duckdb::ExpressionClass::COLUMN_REF) {
      duckdb::ParsedExpressionIterator::EnumerateChildren(
          *expression, [&](ParsedPtr& child) { qualify(child); });
      return;
    }
    auto& names = expression->Cast<duckdb::ColumnRefExpression>().column_names;
    if (names.size() > 1 || !target_.entry.ColumnExists(names[0])) return;
    if (sides_ == Sides::TargetOnly) {
      names = target_.column(names[0])->Cast<duckdb::ColumnRefExpression>().column_names;
    } else {
      names.insert(names.begin(), source_name_.begin(), source_name_.end());
    }
  }

  size_t add(ParsedPtr expression) {
    duckdb::ParsedExpressionIterator::VisitExpression<duckdb::StarExpression>(
        *expression, [](const duckdb::StarExpression&) {
          fail(ErrorKind::Invalid, "* and COLUMNS cannot be used in a value or in WHEN");
        });
    if (sides_ != Sides::Both) qualify(expression);
    node_->select_list.push_back(std::move(expression));
    return node_->select_list.size() - 1;
  }

  std::vector<size_t> add_row(std::vector<ParsedPtr> values, Action action) {
    if (target_.entry.relation().table.metadata->format_version >= 3) {
      values.push_back(action == Action::Update ? target_.metadata_column(kRowIdColumnId)
                                                : constant(duckdb::Value()));
    }
    std::vector<size_t> places;
    for (ParsedPtr& value : values) places.push_back(add(std::move(value)));
    return places;
  }

  std::vector<size_t> add_source_row(const duckdb::MergeIntoAction& clause, Action action) {
    if (sides_ == Sides::TargetOnly) {
      fail(ErrorKind::Invalid, "WHEN NOT MATCHED BY SOURCE has no source row for UPDATE SET *");
    }
    if (clause.column_order != duckdb::InsertColumnOrder::INSERT_BY_NAME) {
      fail(ErrorKind::Invalid,
           "MERGE does not take the source's columns by position: write INSERT * or UPDATE SET *, "
           "or list the values");
    }
    std::vector<ParsedPtr> values(column_count());
    for (ParsedPtr& value : values) value = constant(duckdb::Value());
    std::vector<size_t> places = add_row(std::move(values), action);
    query_.starred.insert(places.begin(), places.begin() + column_count());
    return places;
  }

  RowPlan::Clause clause_of(duckdb::MergeIntoAction& clause) {
    RowPlan::Clause result{Action::Nothing};
    if (clause.condition) result.condition = add(std::move(clause.condition));
    const MergeActionType type = clause.action_type;
    if (type == MergeActionType::MERGE_DO_NOTHING) return result;
    if (type == MergeActionType::MERGE_ERROR) {
      result.action = Action::Fail;
      for (ParsedPtr& message : clause.expressions)
        result.values.push_back(add(std::move(message)));
      return result;
    }
    if ((type == MergeActionType::MERGE_INSERT) != (sides_ == Sides::SourceOnly)) {
      fail(ErrorKind::Invalid,
           "WHEN NOT MATCHED can only INSERT, and WHEN MATCHED and WHEN NOT MATCHED BY SOURCE can "
           "only UPDATE or DELETE");
    }
    if (type == MergeActionType::MERGE_DELETE) {
      result.action = Action::Delete;
    } else if (type == MergeActionType::MERGE_UPDATE) {
      result.action = Action::Update;
      result.values = clause.update_info
                          ? add_row(updated_row(target_, *clause.update_info), Action::Update)
                          : add_source_row(clause, Action::Update);
    } else {
      result.action = Action::Insert;
      result.values = clause.default_values || !clause.expressions.empty()
                          ? add_row(inserted_row(target_, clause), Action::Insert)
                          : add_source_row(clause, Action::Insert);
    }
    return result;
  }

  /// Null if the join gives no other rows.
  ParsedPtr condition_of(Sides sides) const {
    ParsedPtr position = target_.metadata_column(kPositionColumnId);
    ParsedPtr marker = make_uniq<duckdb::ColumnRefExpression>(kSourceMarker, kSourceMarker);
    if (sides == Sides::SourceOnly) return null_test(std::move(position), true);
    if (sides == Sides::TargetOnly) return null_test(std::move(marker), true);
    ParsedPtr has_target = keeps_source_ ? null_test(std::move(position), false) : nullptr;
    ParsedPtr has_source = keeps_target_ ? null_test(std::move(marker), false) : nullptr;
    if (!has_target || !has_source)
      return has_target ? std::move(has_target) : std::move(has_source);
    return make_uniq<duckdb::ConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_AND,
                                                    std::move(has_target), std::move(has_source));
  }

  RowPlan::Case case_of(Sides sides,
                        duckdb::vector<duckdb::unique_ptr<duckdb::MergeIntoAction>>& clauses) {
    RowPlan::Case result{.sides = sides};
    if (ParsedPtr condition = condition_of(sides)) result.condition = add(std::move(condition));
    sides_ = sides;
    for (const auto& clause : clauses) result.clauses.push_back(clause_of(*clause));
    sides_ = Sides::Both;
    // As in Spark, only a DELETE of every match cannot depend on which source row comes first.
    const RowPlan::Clause& first = result.clauses[0];
    const bool is_same_for_all = !first.condition && first.action != Action::Update;
    result.refuses_repeats = sides == Sides::Both && !is_same_for_all;
    return result;
  }

  TargetTable target_;
  duckdb::unique_ptr<duckdb::SelectNode> node_;
  RowQuery query_{};
  /// Whether the join keeps the rows of that side that match none.
  bool keeps_source_ = false;
  bool keeps_target_ = false;
  duckdb::vector<std::string> source_name_;
  /// Of the clause that is being added.
  Sides sides_ = Sides::Both;
};

template <typename Visit>
decltype(auto) visit_change(duckdb::SQLStatement& statement, const Visit& visit) {
  if (statement.type == StatementType::DELETE_STATEMENT) {
    auto& known = statement.Cast<duckdb::DeleteStatement>();
    return visit(known, *known.table);
  }
  if (statement.type == StatementType::UPDATE_STATEMENT) {
    auto& known = statement.Cast<duckdb::UpdateStatement>();
    return visit(known, *known.table);
  }
  auto& known = statement.Cast<duckdb::MergeIntoStatement>();
  return visit(known, *known.target);
}

}  // namespace

duckdb::BaseTableRef& target_of(duckdb::SQLStatement& statement) {
  return visit_change(statement, [](auto&, duckdb::TableRef& table) -> duckdb::BaseTableRef& {
    return table.Cast<duckdb::BaseTableRef>();
  });
}

RowQuery to_query(duckdb::SQLStatement& statement, const TableEntry& table) {
  QueryBuilder builder(table, target_of(statement));
  return visit_change(statement,
                      [&](auto& known, duckdb::TableRef&) { return builder.build(known); });
}

}  // namespace serac::sql
