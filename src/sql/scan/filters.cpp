#include "sql/scan/filters.h"

#include <duckdb/function/scalar/struct_utils.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <limits>

#include <duckdb/main/client_context.hpp>
#include "spatial/box.h"
#include "spec/calendar.h"
#include "spec/schema.h"
#include "sql/types.h"

namespace serac::sql {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;

TranslatedFilter exact(Expr expr) { return {std::move(expr), true}; }

TranslatedFilter combine(bool all, std::vector<TranslatedFilter> parts) {
  std::vector<Expr> children;
  bool is_exact = true;
  for (TranslatedFilter& part : parts) {
    children.push_back(std::move(part.expr));
    is_exact = is_exact && part.is_exact;
  }
  return {all ? conjunction(std::move(children)) : disjunction(std::move(children)), is_exact};
}

bool is_constant(const Expression& expression) {
  return expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT;
}

/// The times, in microseconds, at which a function of `argument` has some value.
struct Period {
  const Expression* argument;
  int64_t first;
  int64_t last;
  bool is_zoned = false;
};

/// For year() and for casts between dates and timestamps, none of which falls as time rises.
std::optional<Period> period_where(const Expression& function, const duckdb::Value& value) {
  constexpr int64_t kMaxYear = 9999;
  constexpr int64_t kMaxDay = 3'000'000;
  if (value.IsNull() || value.type() != function.return_type) return std::nullopt;
  if (function.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
    const auto& call = function.Cast<duckdb::BoundFunctionExpression>();
    if (call.function.name != "year") return std::nullopt;
    const auto year = value.GetValue<int64_t>();
    if (year < 1 || year > kMaxYear) return std::nullopt;
    return Period{call.children[0].get(), days_since_epoch({.year = year}) * kMicrosPerDay,
                  days_since_epoch({.year = year + 1}) * kMicrosPerDay - 1};
  }
  if (function.GetExpressionClass() != ExpressionClass::BOUND_CAST) return std::nullopt;
  const Expression* argument = function.Cast<duckdb::BoundCastExpression>().child.get();
  const duckdb::LogicalTypeId id = value.type().id();
  if (id == duckdb::LogicalTypeId::DATE) {
    const int64_t day = value.GetValueUnsafe<int32_t>();
    if (std::abs(day) > kMaxDay) return std::nullopt;
    return Period{argument, day * kMicrosPerDay, (day + 1) * kMicrosPerDay - 1};
  }
  const bool is_zoned = id == duckdb::LogicalTypeId::TIMESTAMP_TZ;
  if (!is_zoned && id != duckdb::LogicalTypeId::TIMESTAMP) return std::nullopt;
  const auto micros = value.GetValueUnsafe<int64_t>();
  if (std::abs(micros / kMicrosPerDay) > kMaxDay) return std::nullopt;
  return Period{argument, micros, micros, is_zoned};
}

/// NOT is pushed down to the leaves, where it is known what a NULL does: each function translates
/// either its expression or, if `negated`, NOT that expression.
class Translator {
 public:
  Translator(const ColumnOf& column_of, ZoneMargin zone_margin)
      : column_of_(column_of), zone_margin_(zone_margin) {}

  TranslatedFilter translate(const Expression& filter, bool negated) const {
    switch (filter.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION: {
        std::vector<TranslatedFilter> parts;
        for (const auto& child : filter.Cast<duckdb::BoundConjunctionExpression>().children) {
          parts.push_back(translate(*child, negated));
        }
        const bool is_and = filter.GetExpressionType() == ExpressionType::CONJUNCTION_AND;
        return combine(is_and != negated, std::move(parts));
      }
      case ExpressionClass::BOUND_COMPARISON: {
        const auto& sides = filter.Cast<duckdb::BoundComparisonExpression>();
        const ExpressionType type = filter.GetExpressionType();
        if (is_constant(*sides.right)) return comparison(*sides.left, type, *sides.right, negated);
        return comparison(*sides.right, duckdb::FlipComparisonExpression(type), *sides.left,
                          negated);
      }
      case ExpressionClass::BOUND_BETWEEN: {
        const auto& range = filter.Cast<duckdb::BoundBetweenExpression>();
        return combine(
            !negated,
            {comparison(*range.input, range.LowerComparisonType(), *range.lower, negated),
             comparison(*range.input, range.UpperComparisonType(), *range.upper, negated)});
      }
      case ExpressionClass::BOUND_OPERATOR:
        return operation(filter.Cast<duckdb::BoundOperatorExpression>(), negated);
      case ExpressionClass::BOUND_CONSTANT: {
        const duckdb::Value& value = filter.Cast<duckdb::BoundConstantExpression>().value;
        return exact(always(!value.IsNull() && value.GetValue<bool>() != negated));
      }
      default: break;
    }
    if (const Field* field = primitive(filter); field && field->type.id == TypeId::Boolean) {
      return test(Op::In, *field, {int64_t{1}}, negated);
    }
    if (filter.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return {};
    return function(filter.Cast<duckdb::BoundFunctionExpression>(), negated);
  }

 private:
  const Field* primitive(const Expression& expression) const {
    const Field* field = field_of(expression, column_of_);
    if (!field) return nullptr;
    const TypeId id = field->type.id;
    return is_nested(id) || is_unordered(id) || id == TypeId::Unknown ? nullptr : field;
  }

  static std::optional<Value> constant(const Field& field, const Expression& expression) {
    if (!is_constant(expression)) return std::nullopt;
    return to_iceberg(field.type, expression.Cast<duckdb::BoundConstantExpression>().value);
  }

  static TranslatedFilter test(Op op, const Field& field, std::vector<Value> values, bool negated) {
    const Expr expr = predicate(op, field.id, field.type, std::move(values));
    return exact(negated ? negate(expr) : expr);
  }

  TranslatedFilter comparison(const Expression& column, ExpressionType type,
                              const Expression& operand, bool negated) const {
    const Field* field = primitive(column);
    if (!field) return {time_range(column, type, operand, negated), false};
    const std::optional<Value> value = constant(*field, operand);
    if (!value) return {};
    if (type == ExpressionType::COMPARE_DISTINCT_FROM ||
        type == ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
      const bool differs = (type == ExpressionType::COMPARE_DISTINCT_FROM) != negated;
      if (is_null(*value)) return test(Op::IsNull, *field, {}, differs);
      if (!differs) return test(Op::In, *field, {*value}, false);
      return combine(
          false, {test(Op::IsNull, *field, {}, false), test(Op::NotIn, *field, {*value}, false)});
    }
    if (is_null(*value)) return exact(always(false));
    const auto compare_by = [&](Op op) { return test(op, *field, {*value}, negated); };
    switch (type) {
      case ExpressionType::COMPARE_EQUAL: return compare_by(Op::In);
      case ExpressionType::COMPARE_NOTEQUAL: return compare_by(Op::NotIn);
      case ExpressionType::COMPARE_LESSTHAN: return compare_by(Op::Less);
      case ExpressionType::COMPARE_LESSTHANOREQUALTO: return compare_by(Op::LessEqual);
      case ExpressionType::COMPARE_GREATERTHAN: return compare_by(Op::Greater);
      case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return compare_by(Op::GreaterEqual);
      default: return {};
    }
  }

  /// A range of the column that encloses a comparison such as ts::date >= '2025-01-31'.
  Expr time_range(const Expression& function, ExpressionType type, const Expression& operand,
                  bool negated) const {
    if (!is_constant(operand)) return {};
    const std::optional<Period> period =
        period_where(function, operand.Cast<duckdb::BoundConstantExpression>().value);
    const Field* field = period ? primitive(*period->argument) : nullptr;
    if (!field) return {};
    const TypeId id = field->type.id;
    if (id != TypeId::Date && id != TypeId::Timestamp && id != TypeId::TimestampTz) return {};
    const ZoneMargin margin = has_zone(id) == period->is_zoned ? 0 : zone_margin_;
    if (!margin) return {};
    const auto bound = [&](Op op, int64_t micros) {
      micros += op == Op::LessEqual ? *margin : -*margin;
      return predicate(op, field->id, field->type,
                       {id == TypeId::Date ? floor_div(micros, kMicrosPerDay) : micros});
    };
    const Expr from = bound(Op::GreaterEqual, period->first);
    const Expr to = bound(Op::LessEqual, period->last);
    const Expr before = bound(Op::LessEqual, period->first - 1);
    const Expr after = bound(Op::GreaterEqual, period->last + 1);
    switch (type) {
      case ExpressionType::COMPARE_EQUAL: return negated ? Expr() : conjunction({from, to});
      case ExpressionType::COMPARE_LESSTHAN: return negated ? from : before;
      case ExpressionType::COMPARE_LESSTHANOREQUALTO: return negated ? after : to;
      case ExpressionType::COMPARE_GREATERTHAN: return negated ? to : after;
      case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return negated ? before : from;
      default: return {};
    }
  }

  TranslatedFilter operation(const duckdb::BoundOperatorExpression& filter, bool negated) const {
    const ExpressionType type = filter.GetExpressionType();
    if (type == ExpressionType::OPERATOR_NOT) return translate(*filter.children[0], !negated);
    const Field* field = filter.children.empty() ? nullptr : primitive(*filter.children[0]);
    if (!field) return {};
    if (type == ExpressionType::OPERATOR_IS_NULL) return test(Op::IsNull, *field, {}, negated);
    if (type == ExpressionType::OPERATOR_IS_NOT_NULL) return test(Op::NotNull, *field, {}, negated);
    if (type != ExpressionType::COMPARE_IN && type != ExpressionType::COMPARE_NOT_IN) return {};
    const bool excludes = (type == ExpressionType::COMPARE_NOT_IN) != negated;
    std::vector<Value> values;
    for (size_t i = 1; i < filter.children.size(); ++i) {
      std::optional<Value> value = constant(*field, *filter.children[i]);
      if (!value) return {};
      if (!is_null(*value)) {
        values.push_back(std::move(*value));
      } else if (excludes) {
        return exact(always(false));
      }
    }
    return values.empty() ? exact(always(false))
                          : test(Op::In, *field, std::move(values), excludes);
  }

  TranslatedFilter function(const duckdb::BoundFunctionExpression& call, bool negated) const {
    const std::string& name = call.function.name;
    if (name == kBoxTestName) return box_test(call, negated);
    const Field* field = call.children.empty() ? nullptr : primitive(*call.children[0]);
    if (!field) return {};
    if (name == "isnan" && is_floating(field->type.id)) {
      return test(Op::In, *field, {std::numeric_limits<double>::quiet_NaN()}, negated);
    }
    if (field->type.id != TypeId::String || call.children.size() != 2) return {};
    const std::optional<Value> operand = constant(*field, *call.children[1]);
    if (!operand || is_null(*operand)) return {};
    if (name == "prefix" || name == "starts_with" || name == "^@") {
      return test(Op::StartsWith, *field, {*operand}, negated);
    }
    if (name != "~~" || negated) return {};
    const auto& pattern = std::get<std::string>(*operand);
    const std::string start = pattern.substr(0, pattern.find_first_of("%_"));
    if (start.empty()) return {};
    return {test(Op::StartsWith, *field, {start}, false).expr, false};
  }

  TranslatedFilter box_test(const duckdb::BoundFunctionExpression& call, bool negated) const {
    const Field* field = field_of(*call.children[0], column_of_);
    if (!field || !is_spatial(field->type.id)) return {};
    Box box;
    for (size_t place = 1; double* edge : {&box.xmin, &box.ymin, &box.xmax, &box.ymax}) {
      const std::optional<Value> value =
          constant({.type = {TypeId::Double}}, *call.children[place++]);
      if (!value || is_null(*value)) return {};
      *edge = std::get<double>(*value);
    }
    const Expr expr = box_predicate(field->id, field->type, box);
    return exact(negated ? negate(expr) : expr);
  }

  const ColumnOf& column_of_;
  ZoneMargin zone_margin_;
};

}  // namespace

ZoneMargin zone_margin(duckdb::ClientContext& context) {
  duckdb::Value calendar;
  duckdb::Value zone;
  context.TryGetCurrentSetting("Calendar", calendar);
  context.TryGetCurrentSetting("TimeZone", zone);
  if (calendar.ToString() != "gregorian") return std::nullopt;
  return zone.ToString() == "UTC" ? 0 : kMicrosPerDay;
}

const Field* field_of(const Expression& expression, const ColumnOf& column_of) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) {
    return column_of(expression);
  }
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  if (call.function.name != "struct_extract" && call.function.name != "struct_extract_at") {
    return nullptr;
  }
  const Field* parent = field_of(*call.children[0], column_of);
  if (!parent || parent->type.id != TypeId::Struct) return nullptr;
  return &parent->type.fields[call.bind_info->Cast<duckdb::StructExtractBindData>().index];
}

TranslatedFilter translate_filter(const Expression& filter, const ColumnOf& column_of,
                                  ZoneMargin zone_margin) {
  return Translator(column_of, zone_margin).translate(filter, false);
}

}  // namespace serac::sql
