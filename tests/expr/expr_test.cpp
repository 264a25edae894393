#include <algorithm>
#include <cmath>
#include <random>

#include "expr/evaluator.h"
#include "expr/filter_parser.h"
#include "expr/projection.h"
#include "spec/layout_text.h"
#include "spec/schema.h"
#include "spec/value_text.h"
#include "support/errors.h"

namespace serac {
namespace {

Schema schema_with(const std::string& type) {
  int32_t last_id = 0;
  return with_fresh_ids(Schema::parse("x " + type), last_id);
}

/// For an expression on one column.
bool holds(const Expr& expr, const Value& value) {
  const auto child_holds = [&](const Expr& child) { return holds(child, value); };
  if (expr.op == Op::True || expr.op == Op::And)
    return std::ranges::all_of(expr.children, child_holds);
  if (expr.op == Op::False || expr.op == Op::Or)
    return std::ranges::any_of(expr.children, child_holds);
  return passes(expr, value);
}

ColumnRange range_of(const Type& type, const std::vector<Value>& values) {
  ColumnMetrics metrics{.values = std::ssize(values),
                        .nulls = std::ranges::count_if(values, is_null),
                        .nans = std::ranges::count_if(values, is_nan)};
  std::vector<Value> ordered = values;
  std::erase_if(ordered, [](const Value& value) { return is_null(value) || is_nan(value); });
  std::ranges::sort(ordered,
                    [](const Value& a, const Value& b) { return compare_total(a, b) < 0; });
  if (!ordered.empty()) {
    metrics.lower = to_bound(type, ordered.front());
    metrics.upper = to_bound(type, ordered.back());
  }
  return ColumnRange::of(metrics, type);
}

Match match(const std::string& type, std::string_view filter, const std::vector<Value>& values) {
  return evaluate(parse_filter(filter, schema_with(type)),
                  [&](const Expr& test) { return range_of(test.type, values); });
}

TEST(Evaluator, MindsNanZeroAndNull) {
  EXPECT_EQ(match("double", "x != 3", {3.0, std::nan("")}), Match::Some);
  EXPECT_EQ(match("double", "x != 3", {3.0}), Match::None);
  EXPECT_EQ(match("double", "x > 5", {3.0, std::nan("")}), Match::Some);
  EXPECT_EQ(match("float", "x is nan", {3.0}), Match::None);
  EXPECT_EQ(match("double", "x = 0", {-0.0}), Match::All);
  EXPECT_EQ(match("int", "x != 5", {Value(), int64_t{5}}), Match::None);
  EXPECT_EQ(match("int", "not x = 6", {Value(), int64_t{5}}), Match::Some);
  EXPECT_EQ(match("int", "x between 1 and 9 or x is null", {int64_t{2}, int64_t{5}}), Match::All);
  EXPECT_EQ(match("string", "x like 'ab%'", {std::string("aba"), std::string("abz")}), Match::All);
}

TEST(Evaluator, IgnoresBoundsThatCannotBeRight) {
  const Type uuid{TypeId::Uuid};
  const ColumnRange signed_order =
      ColumnRange::of({.lower = std::string(16, '\x90'), .upper = std::string(16, '\x10')}, uuid);
  EXPECT_EQ(evaluate_predicate(predicate(Op::In, 1, uuid, {std::string(16, '\x95')}), signed_order),
            Match::Some);
  const Type type{TypeId::Double};
  const ColumnRange with_nan =
      ColumnRange::of({.lower = to_bound(type, std::nan("")), .upper = to_bound(type, 1.0)}, type);
  EXPECT_EQ(evaluate_predicate(predicate(Op::In, 1, type, {5.0}), with_nan), Match::Some);
}

TEST(Projection, PrunesWhatItShould) {
  const auto keeps = [](const std::string& type, const char* partitioning, const char* filter,
                        const char* row) {
    const Schema schema = schema_with(type);
    const PartitionSpec spec = parse_partition_spec(partitioning, schema);
    const Type& source = schema.fields[0].type;
    return holds(project_inclusive(parse_filter(filter, schema), spec),
                 spec.fields[0].transform.apply(source, parse_value(source, row)));
  };
  EXPECT_TRUE(keeps("string", "truncate(2, x)", "x not like 'abc%'", "ab"));
  EXPECT_FALSE(keeps("string", "truncate(2, x)", "x not like 'a%'", "ab"));
  EXPECT_FALSE(keeps("string", "truncate(2, x)", "x like 'abc%'", "ac"));
  EXPECT_FALSE(keeps("timestamp", "day(x)", "x < '2024-01-02'", "2024-01-02 00:00:01"));
  EXPECT_FALSE(keeps("int", "truncate(10, x)", "x > 9", "5"));
  EXPECT_FALSE(keeps("long", "bucket(16, x)", "x in (1, 2)", "34"));
}

struct Domain {
  const char* type;
  std::vector<const char*> values;
  std::vector<const char*> transforms;
};

const std::vector<const char*> kTimeTransforms = {"year", "month", "day", "hour", "bucket[3]"};
const std::vector<const char*> kNanoTimes = {"1677-09-22",       "1969-12-31T23:59:59.999999999",
                                             "1970-01-01",       "1970-01-01T00:00:00.000000001",
                                             "1970-01-01T01:00", "2024-02-29T23:00",
                                             "2024-03-01",       "2262-04-11T23:47:16.854775807"};
const Domain kDomains[] = {
    {"int",
     {"-2147483648", "-2147483641", "-11", "-10", "-1", "0", "9", "10", "2147483647"},
     {"truncate[10]", "truncate[1]", "bucket[3]"}},
    {"long",
     {"-9223372036854775808", "-9223372036854775801", "-1", "0", "6", "7", "9223372036854775807"},
     {"truncate[7]", "bucket[2]"}},
    {"decimal(9,2)",
     {"-0.51", "-0.50", "-0.01", "0", "0.49", "0.50", "10.65"},
     {"truncate[50]", "bucket[4]"}},
    {"double", {"-inf", "-1", "-0.0", "0", "3", "inf", "nan"}, {}},
    {"boolean", {"true", "false"}, {}},
    {"date",
     {"1968-12-31", "1969-12-31", "1970-01-01", "1970-01-31", "1970-02-01", "2024-01-01"},
     {"year", "month", "day"}},
    {"timestamptz",
     {"1969-12-31T22:59:59", "1969-12-31T23:59:59.999999", "1970-01-01",
      "1970-01-01T00:59:59.999999", "1970-01-01T01:00", "1971-01-01"},
     kTimeTransforms},
    {"timestamp_ns", kNanoTimes, kTimeTransforms},
    {"string",
     {"", "a", "ab", "abc", "abd", "aé", "aéz", "b", "😀"},
     {"truncate[2]", "truncate[1]", "bucket[3]"}},
    {"binary", {"", "00", "7f", "7fff", "80", "8000", "ffff01"}, {"truncate[1]", "bucket[3]"}}};

class RandomFilters {
 public:
  explicit RandomFilters(const Domain& domain) : type(Type::parse(domain.type)) {
    for (const char* text : domain.values) values.push_back(parse_value(type, text));
    values.emplace_back();
  }

  size_t below(size_t limit) { return random_() % limit; }
  const Value& value() { return values[below(values.size())]; }

  Expr filter(int depth = 2) {
    if (depth > 0 && below(2) == 0) {
      const std::vector children{filter(depth - 1), filter(depth - 1)};
      return below(2) == 0 ? conjunction(children) : negate(conjunction(children));
    }
    const auto op = static_cast<Op>(static_cast<size_t>(Op::IsNull) +
                                    below(type.id == TypeId::String ? 10 : 8));
    std::vector<Value> literals(op <= Op::NotNull                 ? 0
                                : op == Op::In || op == Op::NotIn ? 1 + below(3)
                                                                  : 1);
    for (Value& literal : literals) literal = values[below(values.size() - 1)];
    return predicate(op, 1, type, literals);
  }

  Type type;
  std::vector<Value> values;

 private:
  std::mt19937 random_{7};
};

TEST(Evaluator, NoneAndAllAreNeverWrong) {
  for (const Domain& domain : kDomains) {
    RandomFilters random(domain);
    int certain = 0;
    for (int round = 0; round < 2000; ++round) {
      const Expr filter = random.filter();
      std::vector<Value> rows(1 + random.below(3));
      for (Value& row : rows) row = random.value();
      const ColumnRange range = range_of(random.type, rows);
      const Match match =
          evaluate(filter, [&](const Expr&) -> const ColumnRange& { return range; });
      const Expr rest =
          residual(filter, [&](const Expr& test) { return evaluate_predicate(test, range); });
      certain += match != Match::Some ? 1 : 0;
      for (const Value& row : rows) {
        ASSERT_NE(match, holds(filter, row) ? Match::None : Match::All)
            << domain.type << " round " << round;
        ASSERT_EQ(holds(rest, row), holds(filter, row)) << domain.type << " round " << round;
      }
    }
    EXPECT_GT(certain, 700) << domain.type;
  }
}

TEST(Projection, NeverLosesOrInventsARow) {
  for (const Domain& domain : kDomains) {
    RandomFilters random(domain);
    std::vector<const char*> transforms = domain.transforms;
    transforms.insert(transforms.end(), {"identity", "void"});
    for (const char* name : transforms) {
      const PartitionSpec spec{0, {{1, 1000, "p", Transform::parse(name)}}};
      for (int round = 0; round < 500; ++round) {
        const Expr filter = random.filter();
        const Expr inclusive = project_inclusive(filter, spec);
        const Expr strict = project_strict(filter, spec);
        for (const Value& row : random.values) {
          const Value partition = spec.fields[0].transform.apply(random.type, row);
          ASSERT_TRUE(holds(filter, row) ? holds(inclusive, partition) : !holds(strict, partition))
              << domain.type << ' ' << name << " round " << round << ": "
              << format_value(random.type, row);
        }
      }
    }
  }
}

TEST(FilterParser, ExplainsWhatItRefuses) {
  const Schema schema = schema_with("int");
  EXPECT_FAILS(parse_filter("y = 1", schema), Invalid, "no column y");
  EXPECT_FAILS(parse_filter("x = 1.5", schema), Invalid, "'1.5' is not a value of the type int");
  EXPECT_FAILS(parse_filter("x = null", schema), Invalid, "IS NULL");
  EXPECT_FAILS(parse_filter("x = 1 x", schema), Invalid, "expected the end");
  EXPECT_FAILS(parse_filter(std::string(100'000, '('), schema), Invalid, "nested more than 200");
}

}  // namespace
}  // namespace serac
