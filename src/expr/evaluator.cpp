#include "expr/evaluator.h"

#include <algorithm>
#include <limits>

#include "spatial/box.h"
#include "spec/schema.h"

namespace serac {
namespace {

Match opposite(Match match) {
  return match == Match::Some ? Match::Some : match == Match::All ? Match::None : Match::All;
}

const Value* usable(const std::optional<Value>& bound) {
  return bound && !is_nan(*bound) && !is_null(*bound) ? &*bound : nullptr;
}

/// Values that are neither NULL nor NaN. Either bound may be missing.
struct Between {
  const Value* lower;
  const Value* upper;

  Match below(const Value& limit, bool or_equal) const {
    if (is_nan(limit)) return Match::All;
    const auto is_below = [&](const Value& value) {
      return or_equal ? compare(value, limit) <= 0 : compare(value, limit) < 0;
    };
    if (upper != nullptr && is_below(*upper)) return Match::All;
    if (lower != nullptr && !is_below(*lower)) return Match::None;
    return Match::Some;
  }

  Match among(const std::vector<Value>& values) const {
    const auto first = std::ranges::partition_point(
        values, [&](const Value& value) { return lower != nullptr && compare(value, *lower) < 0; });
    if (first == values.end() || is_nan(*first)) return Match::None;
    if (upper != nullptr && compare(*first, *upper) > 0) return Match::None;
    const bool is_constant = lower != nullptr && upper != nullptr && compare(*lower, *upper) == 0;
    return is_constant ? Match::All : Match::Some;
  }

  Match starting_with(std::string_view prefix) const {
    const auto compare_start = [&](const Value* bound, int if_missing) {
      return bound == nullptr ? if_missing
                              : std::get<std::string>(*bound).compare(0, prefix.size(), prefix);
    };
    const int low = compare_start(lower, -1);
    const int high = compare_start(upper, 1);
    if (low > 0 || high < 0) return Match::None;
    return low == 0 && high == 0 ? Match::All : Match::Some;
  }

  /// Never All, since bounds leave out empty shapes.
  Match meeting_box(const Expr& predicate) const {
    const bool may_meet = lower == nullptr || upper == nullptr ||
                          bounds_may_meet(predicate.type.id, std::get<std::string>(*lower),
                                          std::get<std::string>(*upper), box_of(predicate));
    return may_meet ? Match::Some : Match::None;
  }

  Match test(const Expr& predicate) const {
    const auto& values = predicate.values;
    switch (predicate.op) {
      case Op::IsNull: return Match::None;
      case Op::NotNull: return Match::All;
      case Op::Less: return below(values[0], false);
      case Op::LessEqual: return below(values[0], true);
      case Op::Greater: return opposite(below(values[0], true));
      case Op::GreaterEqual: return opposite(below(values[0], false));
      case Op::In: return among(values);
      case Op::NotIn: return opposite(among(values));
      case Op::StartsWith: return starting_with(std::get<std::string>(values[0]));
      case Op::NotStartsWith: return opposite(starting_with(std::get<std::string>(values[0])));
      case Op::MeetsBox: return meeting_box(predicate);
      case Op::MissesBox: return opposite(meeting_box(predicate));
      default: return Match::Some;
    }
  }
};

}  // namespace

ColumnRange ColumnRange::constant(const Value& value) {
  ColumnRange range{.may_have_null = is_null(value), .may_have_nan = is_nan(value)};
  range.may_have_values = !range.may_have_null && !range.may_have_nan;
  if (range.may_have_values) range.lower = range.upper = value;
  return range;
}

ColumnRange ColumnRange::of(const ColumnMetrics& metrics, const Type& type) {
  ColumnRange range;
  if (metrics.lower) range.lower = from_bound(type, *metrics.lower);
  if (metrics.upper) range.upper = from_bound(type, *metrics.upper);
  // Old writers let NaN into bounds, and then the other bound is unreliable too.
  if ((range.lower && is_nan(*range.lower)) || (range.upper && is_nan(*range.upper))) {
    range.lower = range.upper = std::nullopt;
  }
  // Java orders UUIDs as signed numbers, which differs only for bounds that span both signs.
  if (range.lower && range.upper && compare(*range.lower, *range.upper) > 0) {
    range.lower = range.upper = std::nullopt;
  }
  if (is_spatial(type.id) && metrics.lower && metrics.upper) {
    range.lower = *metrics.lower;
    range.upper = *metrics.upper;
  }
  const bool all_null = metrics.values && metrics.nulls == metrics.values;
  range.may_have_null = metrics.nulls != 0;
  range.may_have_nan = is_floating(type.id) && metrics.nans != 0 && !all_null;
  range.may_have_values =
      !metrics.values || metrics.nulls.value_or(0) + metrics.nans.value_or(0) != *metrics.values;
  return range;
}

Match evaluate_predicate(const Expr& predicate, const ColumnRange& range) {
  bool some_pass = false;
  bool some_fail = false;
  if (range.may_have_null) (predicate.op == Op::IsNull ? some_pass : some_fail) = true;
  if (range.may_have_nan && is_floating(predicate.type.id)) {
    (passes(predicate, std::numeric_limits<double>::quiet_NaN()) ? some_pass : some_fail) = true;
  }
  if (range.may_have_values) {
    const Match match = Between{usable(range.lower), usable(range.upper)}.test(predicate);
    some_pass |= match != Match::None;
    some_fail |= match != Match::All;
  }
  return !some_pass ? Match::None : some_fail ? Match::Some : Match::All;
}

Match evaluate(const Expr& expr, const RangeOf& range_of) {
  if (expr.op == Op::True) return Match::All;
  if (expr.op == Op::False) return Match::None;
  if (expr.children.empty()) return evaluate_predicate(expr, range_of(expr));
  const Match decisive = expr.op == Op::And ? Match::None : Match::All;
  Match result = opposite(decisive);
  for (const Expr& child : expr.children) {
    const Match match = evaluate(child, range_of);
    if (match == decisive) return match;
    if (match == Match::Some) result = match;
  }
  return result;
}

Expr residual(const Expr& expr, const std::function<Match(const Expr& predicate)>& match_of) {
  if (expr.op == Op::True || expr.op == Op::False) return expr;
  if (expr.children.empty()) {
    const Match match = match_of(expr);
    return match == Match::Some ? expr : always(match == Match::All);
  }
  std::vector<Expr> children;
  for (const Expr& child : expr.children) children.push_back(residual(child, match_of));
  return expr.op == Op::And ? conjunction(std::move(children)) : disjunction(std::move(children));
}

}  // namespace serac
