#include "expr/projection.h"

#include <limits>

#include "spec/schema.h"

namespace serac {
namespace {

using Kind = Transform::Kind;

/// Turns `< v` into `<= v - 1` and `> v` into `>= v + 1` where values are whole, which keeps a
/// boundary's neighbouring partition out.
Value nearest_passing(const Expr& test) {
  const int step = test.op == Op::Less ? -1 : test.op == Op::Greater ? 1 : 0;
  const Value& value = test.values[0];
  if (const auto* decimal = std::get_if<Int128>(&value)) return *decimal + step;
  const auto* integer = std::get_if<int64_t>(&value);
  if (integer == nullptr) return value;
  const int64_t largest = test.type.id == TypeId::Int ? std::numeric_limits<int32_t>::max()
                                                      : std::numeric_limits<int64_t>::max();
  return *integer == (step > 0 ? largest : -largest - 1) ? *integer : *integer + step;
}

/// The partitions of a field in which some row may pass one predicate on its source.
class Projector {
 public:
  Projector(const Expr& test, const PartitionField& field)
      : test_(test), transform_(field.transform), field_id_(field.field_id) {}

  Expr inclusive() const {
    if (transform_.kind == Kind::Void || !transform_.applies_to(test_.type)) return always(true);
    if (transform_.kind == Kind::Identity || test_.values.empty()) {
      return on_partition(test_.op, test_.values);
    }
    if (test_.op == Op::In) {
      std::vector<Value> images;
      for (const Value& value : test_.values) {
        images.push_back(image(value));
        images.push_back(highest_stored(images.back()));
      }
      return on_partition(Op::In, std::move(images));
    }
    if (test_.op == Op::NotIn || transform_.kind == Kind::Bucket) return always(true);
    if (test_.op == Op::StartsWith || test_.op == Op::NotStartsWith) return of_prefix();
    return of_range();
  }

 private:
  Value image(const Value& value) const { return transform_.apply(test_.type, value); }

  /// Java before 0.11 rounded times before 1970 up, so their rows can be one partition too high.
  Value highest_stored(const Value& image) const {
    const bool is_time = transform_.kind >= Kind::Year && transform_.kind <= Kind::Hour;
    return is_time && std::get<int64_t>(image) < 0 ? std::get<int64_t>(image) + 1 : image;
  }

  Expr on_partition(Op op, std::vector<Value> values) const {
    return predicate(op, field_id_, transform_.result_type(test_.type), std::move(values));
  }

  Expr of_prefix() const {
    const Value cut = image(test_.values[0]);
    if (test_.op == Op::StartsWith || cut == test_.values[0]) return on_partition(test_.op, {cut});
    return always(true);
  }

  Expr of_range() const {
    const bool is_upper = test_.op == Op::Less || test_.op == Op::LessEqual;
    const Value limit = nearest_passing(test_);
    const Value cut = image(limit);
    Expr range = is_upper ? on_partition(Op::LessEqual, {highest_stored(cut)})
                          : on_partition(Op::GreaterEqual, {cut});
    if (!std::holds_alternative<int64_t>(limit)) return range;

    // Results wrap around at the ends of their type, where order is lost.
    if (transform_.kind == Kind::Hour && !is_nanosecond(test_.type.id) &&
        Value(floor_div(std::get<int64_t>(limit), kMicrosPerHour)) != cut) {
      return always(true);
    }
    if (transform_.kind != Kind::Truncate) return range;
    if (compare(cut, limit) > 0) return always(true);
    const Value smallest = test_.type.id == TypeId::Int
                               ? int64_t{std::numeric_limits<int32_t>::min()}
                               : std::numeric_limits<int64_t>::min();
    if (!is_upper || image(smallest) == smallest) return range;
    return disjunction({std::move(range), on_partition(Op::In, {image(smallest)})});
  }

  const Expr& test_;
  const Transform& transform_;
  int32_t field_id_;
};

Expr inclusive_of_predicate(const Expr& test, const PartitionSpec& spec) {
  std::vector<Expr> conditions;
  for (const PartitionField& field : spec.fields) {
    if (field.source_id == test.field_id) conditions.push_back(Projector(test, field).inclusive());
  }
  return conjunction(std::move(conditions));
}

/// Every row passes where no row can fail. A transform that says anything keeps NULL apart, and the
/// negated projection of a comparison is false for the NULL partition, as it should be.
Expr strict_of_predicate(const Expr& test, const PartitionSpec& spec) {
  return negate(inclusive_of_predicate(negate(test), spec));
}

Expr project(const Expr& expr, const PartitionSpec& spec,
             Expr (*of_predicate)(const Expr&, const PartitionSpec&)) {
  if (expr.op == Op::True || expr.op == Op::False) return expr;
  if (expr.children.empty()) return of_predicate(expr, spec);
  std::vector<Expr> children;
  for (const Expr& child : expr.children) children.push_back(project(child, spec, of_predicate));
  return expr.op == Op::And ? conjunction(std::move(children)) : disjunction(std::move(children));
}

}  // namespace

Expr project_inclusive(const Expr& expr, const PartitionSpec& spec) {
  return project(expr, spec, inclusive_of_predicate);
}

Expr project_strict(const Expr& expr, const PartitionSpec& spec) {
  return project(expr, spec, strict_of_predicate);
}

}  // namespace serac
