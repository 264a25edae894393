#include "sql/variant/order_check.h"

#include <duckdb/main/config.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/planner_extension.hpp>

#include "base/error.h"
#include "sql/errors.h"

namespace serac::sql {
namespace {

void refuse_if_variant(const duckdb::Expression& ordered, std::string_view use) {
  if (ordered.return_type.id() != duckdb::LogicalTypeId::VARIANT) return;
  fail(ErrorKind::Invalid, "a variant has no order, so {} needs a cast, as in v.amount::double",
       use);
}

void check_variant_order(const duckdb::LogicalOperator& op) {
  for (const auto& child : op.children) check_variant_order(*child);
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_ORDER_BY) {
    // As a later key, which ORDER BY ALL makes it, it only settles ties.
    const auto& keys = op.Cast<duckdb::LogicalOrder>().orders;
    if (!keys.empty()) refuse_if_variant(*keys[0].expression, "ORDER BY");
  }
  for (const auto& expression : op.expressions) {
    if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_AGGREGATE) continue;
    const auto& call = expression->Cast<duckdb::BoundAggregateExpression>();
    const std::string& name = call.function.name;
    if (name == "min" || name == "max") refuse_if_variant(*call.children[0], name);
  }
}

}  // namespace

void register_variant_order_check(duckdb::DBConfig& config) {
  duckdb::PlannerExtension extension;
  extension.post_bind_function = [](duckdb::PlannerExtensionInput&,
                                    duckdb::BoundStatement& statement) {
    if (statement.plan) called_by_duckdb([&] { check_variant_order(*statement.plan); });
  };
  duckdb::PlannerExtension::Register(config, std::move(extension));
}

}  // namespace serac::sql
