// Random conditions give the same answers on an Iceberg table as on DuckDB's own copy of its rows,
// which nothing of Serac's prunes or filters.

#include <gtest/gtest.h>

#include <format>
#include <random>
#include <sstream>

#include "serac/session.h"
#include "sql/csv.h"
#include "support/folders.h"

namespace serac {
namespace {

struct Column {
  std::string name;
  std::vector<std::string> values;
};

const std::vector<Column>& columns() {
  static const std::vector<Column> kColumns{
      {"i", {"-3", "0", "1", "7", "2147483647"}},
      {"d", {"'-inf'", "'-0.0'", "0", "2.5", "'inf'", "'NaN'"}},
      {"f", {"'-0.0'", "0.1", "'NaN'"}},
      {"m", {"-1.28", "0", "99999.99"}},
      {"s",
       {"''", "'a'", "'ab'", "'abc'", "'a%'", "'é'", "'the same sixteen, 1'",
        "'the same sixteen, 2'"}},
      {"b", {"true", "false"}},
      {"day", {"'1969-12-31'", "'1970-01-01'", "'2024-02-29'"}},
      {"ts", {"'1969-12-31 23:59:59'", "'1970-01-01'", "'2024-02-29 12:00:00'"}},
      {"tz", {"'1969-12-31 23:59:59+00'", "'1970-01-01 00:00:00+00'", "'2024-02-29 23:00:00-05'"}},
      {"u", {"'00000000-0000-0000-0000-000000000001'", "'ffffffff-0000-0000-0000-000000000000'"}},
      {"bin", {"''", R"('\x00')", R"('\xFF')"}},
      {"p.x", {"1", "2"}},
  };
  return kColumns;
}

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  std::string row(int id) {
    std::string text = std::format("({}", id);
    for (const Column& column : columns()) {
      const bool is_member = column.name == "p.x" && random_() % 5 != 0;
      text += is_member              ? ", {'x': " + value(column) + "}"
              : column.name == "p.x" ? ", NULL"
                                     : ", " + value(column);
    }
    return text + ")";
  }

  std::string condition(int depth) {
    switch (depth == 0 ? 0 : random_() % 5) {
      case 1: return std::format("({} AND {})", condition(depth - 1), condition(depth - 1));
      case 2: return std::format("({} OR {})", condition(depth - 1), condition(depth - 1));
      case 3: return std::format("NOT ({})", condition(depth - 1));
      default: return test(pick(columns()));
    }
  }

 private:
  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }
  std::string one_of(const std::vector<std::string>& choices) { return pick(choices); }
  std::string value(const Column& column) {
    return random_() % 8 == 0 ? "NULL" : pick(column.values);
  }

  std::string test(const Column& column) {
    const std::string& name = column.name;
    const std::string maybe_not = one_of({"", "NOT "});
    const std::string first = value(column);
    const std::string second = value(column);
    const std::string op = one_of({"=", "!=", "<", "<=", ">", ">="});
    switch (random_() % 10) {
      case 6:
      case 7:
        return std::vformat(
            one_of({"ts::date {} '1969-12-31'", "tz::date {} '2024-03-01'", "year(day) {} 1970",
                    "year(tz) {} 1969", "ts {} TIMESTAMPTZ '1970-01-01 00:00:00+00'",
                    "day {} TIMESTAMPTZ '1969-12-31 12:00:00+00'",
                    "'1970-01-01' {} tz::timestamp"}),
            std::make_format_args(op));
      case 0: return std::format("{} IS {}NULL", name, maybe_not);
      case 1: return std::format("{} {}IN ({}, {})", name, maybe_not, first, second);
      case 2: return std::format("{} {}BETWEEN {} AND {}", name, maybe_not, first, second);
      case 3: return std::format("({} IS {}DISTINCT FROM {})", name, maybe_not, first);
      case 4:
        return std::format("s {}LIKE {}", maybe_not,
                           one_of({"'a%'", "'abc%'", "'a_%'", "'%c'", "'é%'"}));
      case 5:
        return one_of({"b", "isnan(d)", "i % 2 = 1", "i > 0.5", "i < d", "p IS NULL",
                       "f = 0.1::double", "s COLLATE nocase = 'AB'", "i IN (SELECT p.x FROM copy)",
                       "m > -1.275"});
      default: return std::format("{} {} {}", name, op, first);
    }
  }

  std::mt19937 random_;
};

class Filters : public testing::TestWithParam<const char*> {};

TEST_P(Filters, AgreeWithDuckDb) {
  const test::TempFolder folder;
  Session session(Catalog::open(folder.path()));
  Generator generator(std::string_view(GetParam()).size());
  const std::string fields =
      "(id int, i int, d double, f float, m decimal(7,2), s varchar, b boolean, day date, "
      "ts timestamp, tz timestamptz, u uuid, bin blob, p struct(x int))";
  csv(session,
      std::format("CREATE NAMESPACE db; CREATE TABLE db.t {0} {1}; CREATE TEMP TABLE copy {0}",
                  fields, GetParam()));
  int id = 0;
  for (const int count : {1, 1, 2, 2, 3, 30}) {
    std::string rows = generator.row(id++);
    for (int i = 1; i < count; ++i) rows += ", " + generator.row(id++);
    csv(session, std::format("INSERT INTO db.t VALUES {0}; INSERT INTO copy VALUES {0}", rows));
  }
  for (int round = 0; round < 150; ++round) {
    if (round == 100) csv(session, "SET TimeZone = 'America/Los_Angeles'");
    const std::string condition = generator.condition(2);
    const auto answers = [&](std::string_view table) {
      return csv(
          session,
          std::format(
              "SELECT id FROM {0} WHERE {1} ORDER BY id; "
              "SELECT count(*), count(s), min(i), max(ts), min(m), max(u) FROM {0} WHERE {1}",
              table, condition));
    };
    ASSERT_EQ(answers("db.t"), answers("copy")) << condition;
  }
}

INSTANTIATE_TEST_SUITE_P(Layouts, Filters,
                         testing::Values("", "PARTITIONED BY (i, b)",
                                         "PARTITIONED BY (d, month(tz))",
                                         "PARTITIONED BY (truncate(2, s), day(ts))",
                                         "PARTITIONED BY (bucket(3, m), bucket(2, u), p.x)"));

}  // namespace
}  // namespace serac
