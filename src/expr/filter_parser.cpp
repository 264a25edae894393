#include "expr/filter_parser.h"

#include <limits>

#include "base/error.h"
#include "base/lexer.h"
#include "spatial/box.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac {
namespace {

class FilterParser {
 public:
  FilterParser(std::string_view text, const Schema& schema) : tokens_(text), schema_(schema) {}

  Expr parse() {
    if (tokens_.at_end()) return always(true);
    Expr filter = parse_or(0);
    tokens_.expect_end();
    return filter;
  }

 private:
  Expr parse_or(int depth) {
    std::vector<Expr> alternatives;
    do {
      std::vector<Expr> conditions;
      do {
        conditions.push_back(parse_condition(depth));
      } while (tokens_.accept("AND"));
      alternatives.push_back(conjunction(std::move(conditions)));
    } while (tokens_.accept("OR"));
    return disjunction(std::move(alternatives));
  }

  Expr parse_condition(int depth) {
    if (depth > kMaxFilterDepth) {
      fail(ErrorKind::Invalid, "the filter is nested more than {} deep", kMaxFilterDepth);
    }
    if (tokens_.accept("NOT")) return negate(parse_condition(depth + 1));
    if (tokens_.accept("TRUE")) return always(true);
    if (tokens_.accept("FALSE")) return always(false);
    if (tokens_.accept("(")) {
      Expr inner = parse_or(depth + 1);
      tokens_.expect(")");
      return inner;
    }
    const bool tests_box = tokens_.accept(std::format("{} (", kBoxTestName));
    const std::vector<std::string> names = tokens_.dotted_name();
    const Field& field = resolve_column(schema_, names);
    try {
      return tests_box ? parse_box_test(field) : parse_test(field);
    } catch (...) {
      rethrow_in("the filter on", dotted_name(names), ErrorKind::Invalid);
    }
  }

  Expr parse_box_test(const Field& field) {
    if (!is_spatial(field.type.id)) {
      fail(ErrorKind::Invalid, "{} takes a geometry or geography, not {}", kBoxTestName,
           field.type.to_string());
    }
    Box box;
    for (double* edge : {&box.xmin, &box.ymin, &box.xmax, &box.ymax}) {
      tokens_.expect(",");
      if (tokens_.peek().is("NULL")) tokens_.fail_expecting("a number");
      *edge = std::get<double>(parse_literal(tokens_, {TypeId::Double}));
    }
    tokens_.expect(")");
    return box_predicate(field.id, field.type, box);
  }

  Expr parse_test(const Field& field) {
    const bool tests_null = is_spatial(field.type.id) && tokens_.peek().is("IS");
    if (is_nested(field.type.id) || (is_unordered(field.type.id) && !tests_null)) {
      fail(ErrorKind::Invalid, "a filter cannot test the type {}", field.type.to_string());
    }
    constexpr std::pair<std::string_view, Op> kComparisons[] = {
        {"=", Op::In},   {"==", Op::In},        {"!=", Op::NotIn},  {"<>", Op::NotIn},
        {"<", Op::Less}, {"<=", Op::LessEqual}, {">", Op::Greater}, {">=", Op::GreaterEqual}};
    for (const auto& [symbol, op] : kComparisons) {
      if (tokens_.accept(symbol)) return test(op, field, {literal(field)});
    }
    const bool is_test = tokens_.accept("IS");
    const bool negated = tokens_.accept("NOT");
    if (!is_test && !negated && field.type.id == TypeId::Boolean && !tokens_.peek().is("IN")) {
      return test(Op::In, field, {int64_t{1}});
    }
    const Expr result = is_test ? parse_is(field) : parse_keyword_test(field);
    return negated ? negate(result) : result;
  }

  Expr parse_is(const Field& field) {
    if (is_floating(field.type.id) && tokens_.accept("NAN")) {
      return test(Op::In, field, {std::numeric_limits<double>::quiet_NaN()});
    }
    tokens_.expect("NULL");
    return test(Op::IsNull, field, {});
  }

  Expr parse_keyword_test(const Field& field) {
    if (tokens_.accept("IN (")) {
      std::vector<Value> values;
      do {
        values.push_back(literal(field));
      } while (tokens_.accept(","));
      tokens_.expect(")");
      return test(Op::In, field, std::move(values));
    }
    if (tokens_.accept("BETWEEN")) {
      Expr from = test(Op::GreaterEqual, field, {literal(field)});
      tokens_.expect("AND");
      return conjunction({std::move(from), test(Op::LessEqual, field, {literal(field)})});
    }
    if (field.type.id != TypeId::String || !tokens_.accept("LIKE")) {
      tokens_.fail_expecting("a comparison");
    }
    return parse_like(field);
  }

  Expr parse_like(const Field& field) {
    const std::string pattern = tokens_.string();
    const std::string escape = tokens_.accept("ESCAPE") ? tokens_.string() : "";
    if (escape.size() > 1) fail(ErrorKind::Invalid, "ESCAPE takes one ASCII character");
    std::string text;
    for (size_t at = 0; at < pattern.size(); ++at) {
      const bool is_last = at + 1 == pattern.size();
      if (escape.contains(pattern[at])) {
        if (is_last) fail(ErrorKind::Invalid, "LIKE's pattern ends with its escape character");
        ++at;
      } else if (pattern[at] == '%' && is_last) {
        return test(Op::StartsWith, field, {std::move(text)});
      } else if (pattern[at] == '%' || pattern[at] == '_') {
        fail(ErrorKind::Invalid, "LIKE takes no wildcard but a final %");
      }
      text += pattern[at];
    }
    return test(Op::In, field, {std::move(text)});
  }

  Value literal(const Field& field) {
    // A comparison with NULL is never true, nor is its negation, so it is always a mistake.
    if (tokens_.peek().is("NULL")) fail(ErrorKind::Invalid, "use IS NULL to test for NULL");
    return parse_literal(tokens_, field.type);
  }

  static Expr test(Op op, const Field& field, std::vector<Value> values) {
    return predicate(op, field.id, field.type, std::move(values));
  }

  Tokens tokens_;
  const Schema& schema_;
};

}  // namespace

Expr parse_filter(std::string_view text, const Schema& schema) {
  return FilterParser(text, schema).parse();
}

}  // namespace serac
