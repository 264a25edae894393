#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spec/value.h"

namespace serac {

struct Box;

enum class Op : uint8_t {
  True,
  False,
  And,
  Or,
  IsNull,
  NotNull,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  In,
  NotIn,
  StartsWith,
  NotStartsWith,
  /// Of a spatial type: see shape_meets().
  MeetsBox,
  MissesBox,
};

/// A condition on rows, bound to field ids. It follows SQL: NULL passes no test but IsNull, and
/// values are ordered by compare(), so NaN is a value like any other. Equality is In with one
/// value. There is no Not: see negate().
struct Expr {
  Op op = Op::True;
  /// Of a predicate: a primitive field outside any list or map, and its type.
  int32_t field_id = 0;
  Type type{};
  /// Never NULL. Sorted and distinct for In and NotIn, one for the other comparisons, and
  /// those of a Box for the tests of one.
  std::vector<Value> values{};
  /// Of And and Or: at least two, none True or False.
  std::vector<Expr> children{};

  bool operator==(const Expr&) const = default;
};

/// These build expressions in the form above, folding constants.
inline Expr always(bool result) { return {.op = result ? Op::True : Op::False}; }
Expr predicate(Op op, int32_t field_id, Type type, std::vector<Value> values = {});
/// Throws as check_box().
Expr box_predicate(int32_t field_id, Type type, const Box& box);
Box box_of(const Expr& predicate);
Expr conjunction(std::vector<Expr> children);
Expr disjunction(std::vector<Expr> children);

/// SQL's NOT: a row whose NULL makes `expr` unknown passes neither it nor its negation.
Expr negate(const Expr& expr);

/// Sorted and distinct.
std::vector<int32_t> referenced_fields(const Expr& expr);

/// Whether a value passes a predicate, that is, an expression with a field.
bool passes(const Expr& predicate, const Value& value);

}  // namespace serac
