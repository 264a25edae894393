// What joins and sorts tell scans as they run changes no answer.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "base/text.h"
#include "sql/csv.h"
#include "support/folders.h"

namespace serac {
namespace {

class JoinFiltersTest : public testing::Test {
 protected:
  /// A table of db, and DuckDB's own copy of it under the same name.
  void create(const std::string& name, const std::string& rows, const std::string& format) {
    csv(session_, std::format("CREATE TEMP TABLE {0} AS {1}; CREATE TABLE db.{0} TBLPROPERTIES "
                              "('write.format.default' = '{2}', 'write.parquet.page-row-limit' = "
                              "'1000') AS FROM temp.{0}",
                              name, rows, format));
  }

  void create_tables(const std::string& format = "parquet") {
    csv(session_, "CREATE NAMESPACE db");
    const std::string columns =
        "SELECT i, nullif(i % 5000 - 2500, 7)::int AS narrow, nullif(i, 5) * 92233720368547 - 99 "
        "AS "
        "wide, DATE '1969-06-01' + (i % 900)::int AS day, 'n' || i AS name FROM ";
    create("facts", columns + "range(100000) r(i)", format);
    create("few", columns + "range(5, 20000, 61) r(i)", format);
  }

  /// `@` stands before the tables' names.
  void expect_same(const std::string& query) {
    const std::string expected =
        csv(session_, "SET disabled_optimizers = 'join_filter_pushdown,top_n,extension'; " +
                          replace_all(query, "@", "temp.") + "; RESET disabled_optimizers");
    EXPECT_EQ(csv(session_, replace_all(query, "@", "db.")), expected) << query;
  }

  test::TempFolder folder_;
  Session session_{Catalog::open(folder_.path())};
};

class JoinFiltersOnFormats : public JoinFiltersTest,
                             public testing::WithParamInterface<const char*> {};

TEST_P(JoinFiltersOnFormats, EveryKindOfJoinKeepsItsRows) {
  create_tables(GetParam());
  for (const char* condition :
       {"f.narrow = w.narrow", "f.narrow IS NOT DISTINCT FROM w.narrow", "f.narrow = w.i",
        "f.i::int = w.narrow", "f.narrow = w.wide", "f.wide IS NOT DISTINCT FROM w.wide",
        "f.day = w.day AND f.i = w.i", "f.i = w.i + 1 AND f.day <> w.day",
        "f.narrow = w.narrow AND f.i < w.i"}) {
    for (const char* kind : {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}) {
      for (const char* sides : {"@facts f {} JOIN (FROM @few WHERE i % 4 <> 0) w",
                                "(FROM @few WHERE i % 4 <> 0) f {} JOIN @facts w"}) {
        expect_same(std::format("SELECT count(*), sum(f.i), max(f.name) FROM {} ON {}",
                                replace_all(sides, "{}", kind), condition));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, JoinFiltersOnFormats, testing::Values("parquet", "orc"));

TEST_F(JoinFiltersTest, OperatorsBetweenTheJoinAndTheScanSeeAllTheirRows) {
  create_tables();
  for (const char* inner :
       {"FROM @facts LIMIT 30000", "FROM @facts ORDER BY i LIMIT 3000",
        "FROM @facts ORDER BY name LIMIT 20000 OFFSET 70000",
        "SELECT DISTINCT ON (narrow) * FROM @facts ORDER BY narrow, i",
        "FROM @facts QUALIFY row_number() OVER (ORDER BY i) % 2 = 0",
        "SELECT i + 1 AS i FROM @facts", "SELECT min(i) AS i FROM @facts GROUP BY narrow",
        "SELECT f.* FROM @facts f FULL JOIN @few g ON f.i = g.i + 3",
        "SELECT f.* FROM @facts f LEFT JOIN @few g ON f.narrow = g.narrow",
        "FROM @facts UNION ALL FROM @facts"}) {
    expect_same(std::format(
        "SELECT count(*), sum(i) FROM ({}) JOIN (FROM range(90000, 90100, 3) r(i)) USING (i)",
        inner));
  }
}

TEST_F(JoinFiltersTest, TheLimitOfASortPrunesOnlyWhereNoOtherRowChanges) {
  csv(session_, "CREATE NAMESPACE db; SET threads = 1");
  create("ids", "FROM range(30000) r(i)", "parquet");
  for (const char* table : {"db.ids", "temp.ids"}) {
    csv(session_, std::format("INSERT INTO {0} FROM range(30000, 60000); "
                              "INSERT INTO {0} FROM range(60000, 90000)",
                              table));
  }
  expect_same(
      "SELECT b.i, s.i FROM range(0, 90000, 3) s(i) LEFT JOIN @ids b USING (i) "
      "ORDER BY b.i NULLS FIRST LIMIT 3");
  expect_same(
      "FROM (SELECT i, 1 FROM range(3000) r(i) UNION ALL SELECT i, count(*) FROM @ids GROUP BY "
      "ROLLUP (i)) ORDER BY i NULLS FIRST LIMIT 1");
  expect_same(
      "FROM (FROM range(50000, 53000) r(i) UNION ALL (FROM @ids LIMIT 20000)) ORDER BY i DESC "
      "LIMIT 3");
}

TEST_F(JoinFiltersTest, SubqueriesAndRecursion) {
  create_tables();
  expect_same(
      "SELECT count(*), sum(i) FROM @few w WHERE narrow > 0 AND "
      "i < (SELECT avg(i) FROM @facts f WHERE f.narrow = w.narrow)");
  expect_same(
      "SELECT count(*), sum(i) FROM @few w WHERE i > 900 AND "
      "NOT EXISTS (FROM @facts f WHERE f.narrow = w.narrow AND f.i > 9 * w.i)");
  expect_same(
      "SELECT count(*) FROM @facts WHERE narrow NOT IN (SELECT narrow FROM @few WHERE i > 9)");
  expect_same(
      "WITH RECURSIVE chain(i) AS (SELECT 1::bigint UNION SELECT f.i * 3 FROM @facts f JOIN chain "
      "USING (i)) SELECT count(*), sum(i) FROM chain");
}

TEST_F(JoinFiltersTest, ARoundOfRecursionDoesNotMeetTheFiltersOfTheLast) {
  csv(session_, "CREATE NAMESPACE db; SET threads = 4");
  create("steps", "SELECT i, i + 1000 AS next FROM range(90000) r(i)", "parquet");
  for (const char* steps : {"SELECT DISTINCT * FROM db.steps",
                            "SELECT i, min(next) AS next FROM db.steps GROUP BY i"}) {
    EXPECT_EQ(csv(session_, std::format("WITH RECURSIVE chain(i) AS (SELECT 0::bigint UNION ALL "
                                        "SELECT next FROM ({}) JOIN chain USING (i)) "
                                        "SELECT count(*) AS n FROM chain",
                                        steps)),
              "n\n91\n");
  }
}

TEST_F(JoinFiltersTest, PagesWithoutAWantedKeyAreNotRead) {
  create_tables();
  // Its least and greatest keys rule out nothing, and it has too many for a list.
  csv(session_, "CREATE TEMP TABLE ends AS FROM range(100) r(i) UNION ALL SELECT 99999");
  EXPECT_THAT(csv(session_, "EXPLAIN ANALYZE SELECT name FROM db.facts JOIN ends USING (i)"),
              testing::HasSubstr("pages: 102 read, 98 skipped"));
}

}  // namespace
}  // namespace serac
