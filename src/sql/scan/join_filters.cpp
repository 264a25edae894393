#include "sql/scan/join_filters.h"

#include <algorithm>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>

#include "scan/key_bitmap.h"
#include "sql/scan/estimates.h"
#include "sql/scan/scan_function.h"

namespace serac::sql {
namespace {

using duckdb::ExpressionType;
using duckdb::JoinType;
using duckdb::LogicalComparisonJoin;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;

constexpr duckdb::idx_t kFewestRowsToSift = 2'000;

struct NotedKeys : duckdb::FunctionData {
  explicit NotedKeys(std::shared_ptr<KeyBitmap> bitmap) : keys(std::move(bitmap)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<NotedKeys>(keys);
  }
  bool Equals(const FunctionData& other) const override {
    return keys == other.Cast<NotedKeys>().keys;
  }

  std::shared_ptr<KeyBitmap> keys;
};

/// A condition that every row passes.
template <typename Key>
void note_keys(duckdb::DataChunk& input, duckdb::ExpressionState& state, duckdb::Vector& out) {
  KeyBitmap& keys =
      *state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<NotedKeys>().keys;
  duckdb::UnifiedVectorFormat column;
  input.data[0].ToUnifiedFormat(input.size(), column);
  const auto* values = reinterpret_cast<const Key*>(column.data);
  for (duckdb::idx_t row = 0; row < input.size(); ++row) {
    const duckdb::idx_t place = column.sel->get_index(row);
    if (column.validity.RowIsValid(place)) keys.add(values[place]);
  }
  out.Reference(duckdb::Value::BOOLEAN(true));
}

void note_keys_of(duckdb::unique_ptr<LogicalOperator>& rows, const duckdb::Expression& key,
                  std::shared_ptr<KeyBitmap> keys) {
  const bool is_narrow = key.return_type.InternalType() == duckdb::PhysicalType::INT32;
  duckdb::ScalarFunction function("note_join_key", {key.return_type}, duckdb::LogicalType::BOOLEAN,
                                  is_narrow ? note_keys<int32_t> : note_keys<int64_t>);
  function.SetVolatile();
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments;
  arguments.push_back(key.Copy());
  auto filter =
      duckdb::make_uniq<duckdb::LogicalFilter>(duckdb::make_uniq<duckdb::BoundFunctionExpression>(
          duckdb::LogicalType::BOOLEAN, std::move(function), std::move(arguments),
          duckdb::make_uniq<NotedKeys>(std::move(keys))));
  filter->SetEstimatedCardinality(rows->estimated_cardinality);
  filter->children.push_back(std::move(rows));
  rows = std::move(filter);
}

bool is_equality(const duckdb::JoinCondition& condition) {
  return condition.comparison == ExpressionType::COMPARE_EQUAL ||
         condition.comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

/// A hash join takes in all of its second input before it asks for a row of its first. A condition
/// on a range might make it another kind.
bool is_hash_join_of(LogicalOperator& op, std::initializer_list<JoinType> types) {
  if (op.type != LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return false;
  const auto& join = op.Cast<LogicalComparisonJoin>();
  return std::ranges::contains(types, join.join_type) &&
         std::ranges::any_of(join.conditions, is_equality) &&
         std::ranges::all_of(join.conditions, [](const duckdb::JoinCondition& condition) {
           return is_equality(condition) ||
                  condition.comparison == ExpressionType::COMPARE_NOTEQUAL;
         });
}

struct ProbingColumn {
  duckdb::LogicalGet* get = nullptr;
  const Field* field = nullptr;
};

/// The column that an expression over `input` hands on, if its rows stream straight from a scan.
ProbingColumn probing_column(const duckdb::Expression& expression, LogicalOperator& input) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) {
    const duckdb::Expression& narrow = *expression.Cast<duckdb::BoundCastExpression>().child;
    const bool widens = narrow.return_type == duckdb::LogicalType::INTEGER &&
                        expression.return_type == duckdb::LogicalType::BIGINT;
    return widens ? probing_column(narrow, input) : ProbingColumn();
  }
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return {};
  if (const ScanData* scan = plain_scan(input)) {
    auto& get = input.Cast<duckdb::LogicalGet>();
    return {&get, referenced_column(get, scan->relation.schema().fields, expression)};
  }
  if (input.type == LogicalOperatorType::LOGICAL_PROJECTION) {
    const auto binding = expression.Cast<duckdb::BoundColumnRefExpression>().binding;
    if (binding.table_index != input.Cast<duckdb::LogicalProjection>().table_index) return {};
    return probing_column(*input.expressions[binding.column_index], *input.children[0]);
  }
  const bool streams = input.type == LogicalOperatorType::LOGICAL_FILTER ||
                       is_hash_join_of(input, {JoinType::INNER, JoinType::LEFT, JoinType::SEMI,
                                               JoinType::ANTI, JoinType::MARK});
  return streams ? probing_column(expression, *input.children[0]) : ProbingColumn();
}

/// A whole table of keys most likely holds all that are asked for.
bool is_whole_table(LogicalOperator& op) {
  if (const ScanData* scan = plain_scan(op)) {
    return scan->filter.op == Op::True &&
           op.Cast<duckdb::LogicalGet>().table_filters.filters.empty();
  }
  return (op.type == LogicalOperatorType::LOGICAL_PROJECTION ||
          is_hash_join_of(op, {JoinType::INNER})) &&
         std::ranges::all_of(op.children, [](const auto& child) { return is_whole_table(*child); });
}

void share_keys(LogicalComparisonJoin& join) {
  const duckdb::idx_t built_rows = join.children[1]->estimated_cardinality;
  for (const duckdb::JoinCondition& condition : join.conditions) {
    if (!is_equality(condition) || condition.right->IsVolatile()) continue;
    const auto [get, field] = probing_column(*condition.left, *join.children[0]);
    if (field == nullptr || condition.left->return_type != condition.right->return_type) continue;
    const TypeId type = field->type.id;
    if (type != TypeId::Int && type != TypeId::Long && type != TypeId::Date) continue;
    ScanData& scan = *plain_scan(*get);
    const duckdb::idx_t rows = rows_before_filter(scan).value_or(0);
    if (rows < kFewestRowsToSift || (rows < 2 * built_rows)) continue;
    auto keys = std::make_shared<KeyBitmap>(integer_range(scan, field->id), built_rows);
    scan.wanted_keys.push_back({field->id, keys});
    note_keys_of(join.children[1], *condition.right, std::move(keys));
  }
}

/// Which rows come out of these depends on the other rows that go in.
bool chooses_among_rows(const LogicalOperator& op) {
  return op.type == LogicalOperatorType::LOGICAL_LIMIT ||
         op.type == LogicalOperatorType::LOGICAL_TOP_N ||
         (op.type == LogicalOperatorType::LOGICAL_DISTINCT &&
          op.Cast<duckdb::LogicalDistinct>().distinct_type == duckdb::DistinctType::DISTINCT_ON);
}

/// DuckDB pushes a join's filters through such operators.
void withdraw_unsound(duckdb::JoinFilterPushdownInfo& filters, const LogicalOperator& op,
                      bool is_chosen_among) {
  if (is_chosen_among && op.type == LogicalOperatorType::LOGICAL_GET) {
    std::erase_if(filters.probe_info, [&](const duckdb::JoinFilterPushdownFilter& target) {
      return target.dynamic_filters == op.Cast<duckdb::LogicalGet>().dynamic_filters;
    });
  }
  for (const auto& child : op.children) {
    withdraw_unsound(filters, *child, is_chosen_among || chooses_among_rows(op));
  }
}

/// Whether rows that a scan leaves out could change other rows that come out, or add some.
bool minds_missing_rows(const LogicalOperator& op) {
  if (op.type == LogicalOperatorType::LOGICAL_COMPARISON_JOIN) {
    if (duckdb::IsRightOuterJoin(op.Cast<LogicalComparisonJoin>().join_type)) return true;
  } else if (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    if (op.Cast<duckdb::LogicalAggregate>().grouping_sets.size() > 1) return true;
  }
  return chooses_among_rows(op) || std::ranges::any_of(op.children, [](const auto& child) {
           return minds_missing_rows(*child);
         });
}

/// In a part that is run again and again, a scan can meet the filters of the round before.
void arrange_filters_in(LogicalOperator& plan, bool is_repeated) {
  for (const auto& child : plan.children) {
    const bool recurs =
        plan.type == LogicalOperatorType::LOGICAL_RECURSIVE_CTE && child != plan.children[0];
    arrange_filters_in(*child, is_repeated || recurs);
  }
  if (plan.type == LogicalOperatorType::LOGICAL_TOP_N &&
      (is_repeated || minds_missing_rows(*plan.children[0]))) {
    // The scans keep their end of it, which passes everything until it is set.
    plan.Cast<duckdb::LogicalTopN>().dynamic_filter = nullptr;
  }
  if (plan.type != LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return;
  auto& join = plan.Cast<LogicalComparisonJoin>();
  if (join.filter_pushdown) {
    if (is_repeated) join.filter_pushdown->probe_info.clear();
    withdraw_unsound(*join.filter_pushdown, *join.children[0], false);
    // This asks for a Bloom filter, which takes time to fill and which Serac's scans do not use.
    join.filter_pushdown->build_side_has_filter = false;
  }
  if (is_hash_join_of(join, {JoinType::INNER, JoinType::SEMI, JoinType::RIGHT, JoinType::RIGHT_SEMI,
                             JoinType::RIGHT_ANTI}) &&
      !is_whole_table(*join.children[1])) {
    share_keys(join);
  }
}

}  // namespace

void arrange_join_filters(LogicalOperator& plan) { arrange_filters_in(plan, false); }

}  // namespace serac::sql
