#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_dummy_scan.hpp>
#include <duckdb/planner/operator/logical_expression_get.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "sql/errors.h"
#include "sql/scan/estimates.h"
#include "sql/scan/filters.h"
#include "sql/scan/join_filters.h"
#include "sql/scan/scan_function.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::LogicalOperator;
using Kind = duckdb::LogicalOperatorType;
using OperatorPtr = duckdb::unique_ptr<LogicalOperator>;

void mark_correlated_scans(LogicalOperator& op, bool is_correlated) {
  if (ScanData* scan = plain_scan(op)) scan->is_correlated = is_correlated;
  for (const OperatorPtr& child : op.children) {
    mark_correlated_scans(*child, is_correlated || op.type == Kind::LOGICAL_DELIM_JOIN);
  }
}

/// The field that an expression over `input` passes on unchanged from the scan below it.
const Field* scanned_field(const duckdb::Expression& expression, LogicalOperator& input) {
  return field_of(expression, [&](const duckdb::Expression& leaf) -> const Field* {
    if (leaf.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return nullptr;
    const duckdb::idx_t index = leaf.Cast<duckdb::BoundColumnRefExpression>().binding.column_index;
    const ScanData* scan = plain_scan(input);
    if (!scan) return scanned_field(*input.expressions[index], *input.children[0]);
    const duckdb::ColumnIndex& column = input.Cast<duckdb::LogicalGet>().GetColumnIds()[index];
    return column.IsVirtualColumn() ? nullptr
                                    : &scan->relation.schema().fields[column.GetPrimaryIndex()];
  });
}

struct Question {
  enum class Of : uint8_t { Rows, Values, Minimum, Maximum };
  Of of = Of::Rows;
  const Field* field = nullptr;
};

std::optional<Question> question_of(const duckdb::Expression& expression, LogicalOperator& input) {
  using Of = Question::Of;
  const auto& call = expression.Cast<duckdb::BoundAggregateExpression>();
  if (call.filter || call.IsDistinct()) return std::nullopt;
  const std::string& name = call.function.name;
  if (name == "count_star") return Question{};
  if ((name != "count" && name != "min" && name != "max") || call.children.size() != 1) {
    return std::nullopt;
  }
  const Field* field = scanned_field(*call.children[0], input);
  if (!field || is_nested(field->type.id) || is_unordered(field->type.id)) return std::nullopt;
  return Question{name == "count" ? Of::Values : name == "min" ? Of::Minimum : Of::Maximum, field};
}

std::optional<duckdb::Value> answer(const Question& question, int64_t rows,
                                    const ColumnSummary& column) {
  if (question.of == Question::Of::Values) {
    if (!column.nulls) return std::nullopt;
    return duckdb::Value::BIGINT(rows - *column.nulls);
  }
  if (!column.is_exact) return std::nullopt;
  const auto& bound =
      question.of == Question::Of::Minimum ? column.range.lower : column.range.upper;
  return to_duckdb(question.field->type, bound.value_or(Value()));
}

/// One value for each of the aggregate's, if metadata gives them all exactly.
std::optional<std::vector<duckdb::Value>> answer_from_metadata(
    duckdb::LogicalAggregate& aggregate) {
  if (!aggregate.groups.empty() || aggregate.grouping_sets.size() > 1 ||
      aggregate.expressions.empty()) {
    return std::nullopt;
  }
  LogicalOperator* source = aggregate.children[0].get();
  while (source->type == Kind::LOGICAL_PROJECTION) source = source->children[0].get();
  const ScanData* scan = plain_scan(*source);
  if (!scan || !source->Cast<duckdb::LogicalGet>().table_filters.filters.empty()) {
    return std::nullopt;
  }
  if (scan->summary && !scan->summary->is_exact) return std::nullopt;

  std::vector<Question> questions;
  std::vector<int32_t> field_ids;
  for (const auto& expression : aggregate.expressions) {
    const std::optional<Question> question = question_of(*expression, *aggregate.children[0]);
    if (!question) return std::nullopt;
    questions.push_back(*question);
    if (question->field) field_ids.push_back(question->field->id);
  }
  const ScanSource scanned = scan->source();
  const ScanSummary summary = summarize_scan(scanned, field_ids);
  if (!summary.is_exact) return std::nullopt;
  std::vector<duckdb::Value> answers;
  auto column = summary.columns.begin();
  for (const Question& question : questions) {
    const std::optional<duckdb::Value> value = question.field
                                                   ? answer(question, summary.rows, *column++)
                                                   : duckdb::Value::BIGINT(summary.rows);
    if (!value) return std::nullopt;
    answers.push_back(*value);
  }
  scanned.counters->files.read = 0;
  scanned.counters->files.skipped += summary.files;
  scan->warehouse->record({scan->relation.name(), scanned.counters, true});
  return answers;
}

void replace_answered_aggregates(duckdb::Binder& binder, OperatorPtr& op) {
  for (OperatorPtr& child : op->children) replace_answered_aggregates(binder, child);
  if (op->type != Kind::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  auto& aggregate = op->Cast<duckdb::LogicalAggregate>();
  const std::optional<std::vector<duckdb::Value>> answers = answer_from_metadata(aggregate);
  if (!answers) return;
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::vector<duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>> rows(1);
  for (const duckdb::Value& value : *answers) {
    types.push_back(value.type());
    rows[0].push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(value));
  }
  op = duckdb::make_uniq<duckdb::LogicalExpressionGet>(aggregate.aggregate_index, std::move(types),
                                                       std::move(rows));
  op->children.push_back(duckdb::make_uniq<duckdb::LogicalDummyScan>(binder.GenerateTableIndex()));
}

}  // namespace

void register_scan_optimizer(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput&, OperatorPtr& plan) {
    called_by_duckdb([&] {
      choose_scans_for_statistics(*plan);
      mark_correlated_scans(*plan, false);
    });
  };
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input, OperatorPtr& plan) {
    called_by_duckdb([&] {
      replace_answered_aggregates(input.optimizer.binder, plan);
      arrange_join_filters(*plan);
    });
  };
  duckdb::OptimizerExtension::Register(config, std::move(extension));
}

}  // namespace serac::sql
