#include "sql/modify/hash_join.h"

#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/operator/logical_any_join.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <optional>
#include <utility>

namespace serac::sql {
namespace {

using duckdb::JoinCondition;
using duckdb::JoinSide;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;
using Tables = duckdb::unordered_set<duckdb::idx_t>;

std::optional<JoinCondition> as_key(ExpressionPtr test, const Tables& left, const Tables& right) {
  if (test->IsVolatile()) return std::nullopt;
  const auto side_of = [&](duckdb::Expression& operand) {
    return JoinSide::GetJoinSide(operand, left, right);
  };
  JoinCondition key;
  if (side_of(*test) != JoinSide::BOTH) {
    key.left = std::move(test);
    key.right = duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(true));
    key.comparison = duckdb::ExpressionType::COMPARE_EQUAL;
  } else if (test->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COMPARISON) {
    auto& comparison = test->Cast<duckdb::BoundComparisonExpression>();
    key.left = std::move(comparison.left);
    key.right = std::move(comparison.right);
    key.comparison = comparison.GetExpressionType();
  } else {
    return std::nullopt;
  }
  if (side_of(*key.left) == JoinSide::BOTH || side_of(*key.right) == JoinSide::BOTH) {
    return std::nullopt;
  }
  if (side_of(*key.left) == JoinSide::RIGHT) {
    std::swap(key.left, key.right);
    key.comparison = duckdb::FlipComparisonExpression(key.comparison);
  }
  return key;
}

}  // namespace

void prefer_hash_join(duckdb::unique_ptr<duckdb::LogicalOperator>& op) {
  using Kind = duckdb::LogicalOperatorType;
  if (op->type == Kind::LOGICAL_PROJECTION || op->children.empty()) return;
  if (op->type != Kind::LOGICAL_ANY_JOIN) return prefer_hash_join(op->children[0]);
  auto& loops = op->Cast<duckdb::LogicalAnyJoin>();
  if (!duckdb::IsLeftOuterJoin(loops.join_type) && !duckdb::IsRightOuterJoin(loops.join_type)) {
    return;
  }
  Tables left;
  Tables right;
  duckdb::LogicalJoin::GetTableReferences(*loops.children[0], left);
  duckdb::LogicalJoin::GetTableReferences(*loops.children[1], right);
  duckdb::vector<ExpressionPtr> tests;
  tests.push_back(loops.condition->Copy());
  duckdb::LogicalFilter::SplitPredicates(tests);
  auto join = duckdb::make_uniq<duckdb::LogicalComparisonJoin>(loops.join_type);
  bool relates_sides = false;
  for (ExpressionPtr& test : tests) {
    const duckdb::ExpressionType type = test->GetExpressionType();
    const bool is_equality = type == duckdb::ExpressionType::COMPARE_EQUAL ||
                             type == duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    if (is_equality && JoinSide::GetJoinSide(*test, left, right) == JoinSide::BOTH) {
      relates_sides = true;
    }
    std::optional<JoinCondition> key = as_key(std::move(test), left, right);
    if (!key) return;
    join->conditions.push_back(*std::move(key));
  }
  if (!relates_sides) return;
  join->children = std::move(loops.children);
  op = std::move(join);
}

}  // namespace serac::sql
