#include "server/routes/scan_filter.h"

#include <algorithm>
#include <limits>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac::server {
namespace {

struct Comparison {
  Op op;
  Op negated;
  /// With its two sides exchanged. True where there is no such test.
  Op swapped;
};

const std::map<std::string_view, Comparison> kComparisons{
    {"eq", Comparison{Op::In, Op::NotIn, Op::In}},
    {"not-eq", Comparison{Op::NotIn, Op::In, Op::NotIn}},
    {"in", Comparison{Op::In, Op::NotIn, Op::True}},
    {"not-in", Comparison{Op::NotIn, Op::In, Op::True}},
    {"lt", Comparison{Op::Less, Op::GreaterEqual, Op::Greater}},
    {"lt-eq", Comparison{Op::LessEqual, Op::Greater, Op::GreaterEqual}},
    {"gt", Comparison{Op::Greater, Op::LessEqual, Op::Less}},
    {"gt-eq", Comparison{Op::GreaterEqual, Op::Less, Op::LessEqual}},
    {"starts-with", Comparison{Op::StartsWith, Op::NotStartsWith, Op::True}},
    {"not-starts-with", Comparison{Op::NotStartsWith, Op::StartsWith, Op::True}}};

Op negation_of(Op op) {
  return std::ranges::find(kComparisons, op, [](const auto& one) { return one.second.op; })
      ->second.negated;
}

std::string type_of(const Json& json) { return json.is_object() ? json.string_at("type") : ""; }

/// Null for anything but a primitive field outside lists and maps.
const Field* field_of(const Json& term, const ScanColumns& columns) {
  if (!term.is_string() && type_of(term) != "reference") return nullptr;
  std::vector<const Field*> path;
  if (const auto id = term.is_string() ? std::nullopt : term.find("id")) {
    if (find_field(columns.metadata_columns, id->as_int()) != nullptr) return nullptr;
    path = path_to_field(columns.schema.fields, id->as_int());
    if (path.empty()) fail(ErrorKind::Invalid, "the schema has no field {}", id->as_int());
  } else {
    const std::string_view name =
        (term.is_string() ? term : term[term.find("name") ? "name" : "term"]).as_string();
    if (std::ranges::contains(columns.metadata_columns, name, &Field::name)) return nullptr;
    path = columns.named(name);
  }
  const Field* field = path.back();
  path.pop_back();
  const bool is_repeated = std::ranges::any_of(
      path, [](const Field* parent) { return parent->type.id != TypeId::Struct; });
  return is_repeated || is_nested(field->type.id) || is_unordered(field->type.id) ? nullptr : field;
}

/// Nothing for what is not exactly a value of that type.
std::optional<Value> literal_of(const Json& json, const Type& type) {
  try {
    if (json.is_object()) {
      const std::string given = json.string_at("data-type");
      if (type_of(json) != "literal" || (!given.empty() && Type::parse(given).id != type.id))
        return std::nullopt;
      return literal_of(json["value"], type);
    }
    // Java sends days and microseconds as numbers where it has not bound the filter to a schema.
    const bool is_counted = type.id == TypeId::Date || type.id == TypeId::Time ||
                            (is_timestamp(type.id) && !is_nanosecond(type.id));
    const Value value =
        is_counted && !json.is_string() ? Value(json.as_long()) : value_from_json(type, json);
    return is_null(value) ? std::nullopt : std::optional(value);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Expr test_of(Op op, const Field& field, std::vector<Value> values = {}) {
  return predicate(op, field.id, field.type, std::move(values));
}

Expr nan_test(Op op, const Field& field) {
  return test_of(op, field, {Value(std::numeric_limits<double>::quiet_NaN())});
}

Expr unary_filter(const Json& json, std::string_view type, bool is_negated,
                  const ScanColumns& columns) {
  const Field* field = field_of(json[json.find("child") ? "child" : "term"], columns);
  if (field == nullptr) return always(true);
  const bool wants = type.starts_with("is-") != is_negated;
  if (type.ends_with("null")) return test_of(wants ? Op::IsNull : Op::NotNull, *field);
  if (!is_floating(field->type.id))
    fail(ErrorKind::Invalid, "{} needs a float or a double, unlike {}", type, field->name);
  return wants ? nan_test(Op::In, *field)
               : disjunction({nan_test(Op::NotIn, *field), test_of(Op::IsNull, *field)});
}

Expr widened(Op op, const Field& field, std::vector<Value> values, bool is_negated) {
  const bool passes_null = is_negated || op == Op::NotIn || op == Op::NotStartsWith;
  if (is_negated) op = negation_of(op);
  if ((op == Op::StartsWith || op == Op::NotStartsWith) && field.type.id != TypeId::String)
    return always(true);
  std::vector<Expr> any;
  if (is_floating(field.type.id)) {
    if (op == Op::NotIn || std::ranges::any_of(values, is_nan)) return always(true);
    op = op == Op::Less ? Op::LessEqual : op == Op::Greater ? Op::GreaterEqual : op;
    if (is_negated && op == Op::LessEqual) any.push_back(nan_test(Op::In, field));
  }
  if (passes_null && op != Op::In) any.push_back(test_of(Op::IsNull, field));
  any.push_back(test_of(op, field, std::move(values)));
  return disjunction(std::move(any));
}

Expr comparison_filter(const Json& json, std::string_view type, bool is_negated,
                       const ScanColumns& columns) {
  Op op = kComparisons.at(type).op;
  std::optional<Json> term;
  std::vector<Json> literals;
  if (type == "in" || type == "not-in") {
    term = json[json.find("child") ? "child" : "term"];
    const Json values = json["values"];
    literals = (values.is_object() ? values["values"] : values).items();
  } else if (!json.find("left")) {
    term = json["term"];
    literals = {json["value"]};
  } else {
    // On these sides a bare string is a value, and not a name.
    const bool is_swapped = type_of(json["left"]) != "reference";
    term = json[is_swapped ? "right" : "left"];
    literals = {json[is_swapped ? "left" : "right"]};
    if (is_swapped) op = kComparisons.at(type).swapped;
    if (op == Op::True || type_of(*term) != "reference") return always(true);
  }
  const Field* field = field_of(*term, columns);
  if (field == nullptr) return always(true);
  std::vector<Value> values;
  for (const Json& literal : literals) {
    std::optional<Value> value = literal_of(literal, field->type);
    if (!value) return always(true);
    values.push_back(*std::move(value));
  }
  return values.empty() ? always((op == Op::NotIn) != is_negated)
                        : widened(op, *field, std::move(values), is_negated);
}

Expr filter_of(const Json& json, bool is_negated, const ScanColumns& columns) {
  if (json.is_bool()) return always(json.as_bool() != is_negated);
  const std::string_view type = json["type"].as_string();
  if (type == "true" || type == "false") return always((type == "true") != is_negated);
  if (type == "literal") return always(json["value"].as_bool() != is_negated);
  if (type == "not") return filter_of(json["child"], !is_negated, columns);
  if (type == "and" || type == "or") {
    std::vector<Expr> sides;
    for (const char* side : {"left", "right"})
      sides.push_back(filter_of(json[side], is_negated, columns));
    return (type == "and") != is_negated ? conjunction(std::move(sides))
                                         : disjunction(std::move(sides));
  }
  if (type == "is-null" || type == "not-null" || type == "is-nan" || type == "not-nan")
    return unary_filter(json, type, is_negated, columns);
  if (!kComparisons.contains(type))
    fail(ErrorKind::Invalid, "there is no predicate '{}'", first_code_points(type, 60));
  return comparison_filter(json, type, is_negated, columns);
}

}  // namespace

std::vector<const Field*> ScanColumns::named(std::string_view name) const {
  std::vector<const Field*> found;
  for_each_field(schema.fields, [&](std::span<const Field* const> path) {
    const std::string own = full_name(path);
    if (own == name || (!is_case_sensitive && found.empty() && equals_ignoring_case(own, name)))
      found.assign(path.begin(), path.end());
  });
  if (found.empty())
    fail(ErrorKind::Invalid, "the schema has no column '{}'", first_code_points(name, 200));
  return found;
}

Expr filter_from_json(const Json& json, const ScanColumns& columns) {
  return filter_of(json, false, columns);
}

}  // namespace serac::server
