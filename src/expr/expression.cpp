#include "expr/expression.h"

#include <algorithm>
#include <stdexcept>

#include "spatial/box.h"

namespace serac {
namespace {

bool is_below(const Value& a, const Value& b) { return compare(a, b) < 0; }

Expr combine(Op op, std::vector<Expr> children) {
  const Op neutral = op == Op::And ? Op::True : Op::False;
  const Op decisive = op == Op::And ? Op::False : Op::True;
  Expr result{.op = op};
  for (Expr& child : children) {
    if (child.op == decisive) return {.op = decisive};
    if (child.op == op) {
      std::ranges::move(child.children, std::back_inserter(result.children));
    } else if (child.op != neutral) {
      result.children.push_back(std::move(child));
    }
  }
  if (result.children.empty()) return {.op = neutral};
  if (result.children.size() == 1) return std::move(result.children[0]);
  return result;
}

Op opposite(Op op) {
  constexpr std::pair<Op, Op> kPairs[] = {{Op::True, Op::False},
                                          {Op::And, Op::Or},
                                          {Op::IsNull, Op::NotNull},
                                          {Op::Less, Op::GreaterEqual},
                                          {Op::In, Op::NotIn},
                                          {Op::Greater, Op::LessEqual},
                                          {Op::StartsWith, Op::NotStartsWith},
                                          {Op::MeetsBox, Op::MissesBox}};
  for (const auto& [one, other] : kPairs) {
    if (op == one) return other;
    if (op == other) return one;
  }
  throw std::logic_error("an operator has no opposite");
}

void collect_fields(const Expr& expr, std::vector<int32_t>& ids) {
  if (expr.op >= Op::IsNull) ids.push_back(expr.field_id);
  for (const Expr& child : expr.children) collect_fields(child, ids);
}

}  // namespace

Expr predicate(Op op, int32_t field_id, Type type, std::vector<Value> values) {
  if (op != Op::IsNull && op != Op::NotNull) {
    const bool had_null = std::erase_if(values, is_null) > 0;
    if (op == Op::NotIn && !had_null && values.empty()) op = Op::NotNull;
    if (op != Op::NotNull && (values.empty() || (had_null && op != Op::In))) return always(false);
  }
  std::ranges::sort(values, is_below);
  const auto repeated = std::ranges::unique(
      values, [](const Value& a, const Value& b) { return compare(a, b) == 0; });
  values.erase(repeated.begin(), repeated.end());
  return {.op = op, .field_id = field_id, .type = std::move(type), .values = std::move(values)};
}

Expr box_predicate(int32_t field_id, Type type, const Box& box) {
  check_box(type.id, box);
  Expr test{.op = Op::MeetsBox, .field_id = field_id, .type = std::move(type)};
  test.values = {box.xmin, box.ymin, box.xmax, box.ymax};
  return test;
}

Box box_of(const Expr& predicate) {
  const auto edge = [&](size_t place) { return std::get<double>(predicate.values[place]); };
  return {edge(0), edge(1), edge(2), edge(3)};
}

Expr conjunction(std::vector<Expr> children) { return combine(Op::And, std::move(children)); }

Expr disjunction(std::vector<Expr> children) { return combine(Op::Or, std::move(children)); }

Expr negate(const Expr& expr) {
  Expr result{opposite(expr.op), expr.field_id, expr.type, expr.values};
  for (const Expr& child : expr.children) result.children.push_back(negate(child));
  return result;
}

std::vector<int32_t> referenced_fields(const Expr& expr) {
  std::vector<int32_t> ids;
  collect_fields(expr, ids);
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

bool passes(const Expr& predicate, const Value& value) {
  if (is_null(value)) return predicate.op == Op::IsNull;
  const auto& values = predicate.values;
  const auto has_prefix = [&] {
    return std::get<std::string>(value).starts_with(std::get<std::string>(values[0]));
  };
  switch (predicate.op) {
    case Op::IsNull: return false;
    case Op::NotNull: return true;
    case Op::Less: return compare(value, values[0]) < 0;
    case Op::LessEqual: return compare(value, values[0]) <= 0;
    case Op::Greater: return compare(value, values[0]) > 0;
    case Op::GreaterEqual: return compare(value, values[0]) >= 0;
    case Op::In: return std::ranges::binary_search(values, value, is_below);
    case Op::NotIn: return !std::ranges::binary_search(values, value, is_below);
    case Op::StartsWith: return has_prefix();
    case Op::NotStartsWith: return !has_prefix();
    case Op::MeetsBox:
    case Op::MissesBox:
      return shape_meets(predicate.type.id, std::get<std::string>(value), box_of(predicate)) ==
             (predicate.op == Op::MeetsBox);
    default: throw std::logic_error("passes() takes a predicate");
  }
}

}  // namespace serac
