#include <sstream>

#include "serac/session.h"
#include "support/errors.h"
#include "support/folders.h"

namespace serac {
namespace {

class ForeignViews : public testing::Test {
 protected:
  ForeignViews() {
    run("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 7 AS n, 'x' AS s, [1, 2] AS items");
  }

  std::string run(const std::string& sql) {
    std::ostringstream out;
    session.run(sql, out, OutputFormat::Csv);
    return out.str();
  }

  std::string read(const std::string& dialect, const std::string& sql) {
    run("DROP VIEW IF EXISTS db.v");
    catalog.create_view("db.v", {Schema::parse("v string"), Properties{{dialect, sql}}});
    return run("FROM db.v");
  }

  test::TempFolder folder;
  Catalog catalog = Catalog::open(folder.path());
  Session session{catalog};
};

TEST_F(ForeignViews, RunWhereTheDialectsAgree) {
  EXPECT_EQ(read("spark", "SELECT sum(`n`) / 2 FROM t WHERE s LIKE 'x%' AND true"), "v\n3.5\n");
  EXPECT_EQ(read("spark", "SELECT n / NULLIF(n - 7, 0) IS NULL FROM t"), "v\ntrue\n");
  EXPECT_EQ(read("spark", R"(SELECT "s" FROM db.t)"), "v\ns\n");
  EXPECT_EQ(read("trino", R"(SELECT "s" FROM db.t WHERE DATE '2026-01-01' IS NOT NULL)"), "v\nx\n");
}

TEST_F(ForeignViews, AreRefusedWhereTheyMightNot) {
  for (const std::string query :
       {"log(n)", "items[1]", "CAST(n / 2 AS int)", "n ^ 2", "1L", R"('a\tb')", "'it''s'",
        "(SELECT concat(s, NULL))", "rank() OVER (ORDER BY n)", "1 / (n - 7)", "n / n", "n % 0.0",
        "n / nullif(n, 1)", "X'41'"}) {
    EXPECT_FAILS(read("spark", "SELECT " + query + " FROM t"), Unsupported, "spark's") << query;
  }
  EXPECT_FAILS(read("trino", "SELECT n / 2 FROM t"), Unsupported, "serac.view.any-dialect");
  run("ALTER VIEW db.v SET TBLPROPERTIES ('serac.view.any-dialect' = 'true')");
  EXPECT_EQ(run("FROM db.v"), "v\n3.5\n");
}

TEST_F(ForeignViews, CanOnlyRead) {
  EXPECT_FAILS(read("duckdb", "SELECT 1; DROP TABLE db.t"), Invalid, "one query");
  EXPECT_FAILS(read("duckdb", "SELECT 1) AS q, (SELECT 2"), Invalid, "view 'db.v'");
  EXPECT_FAILS(read("duckdb", "FROM v"), Invalid, "recursi");
  EXPECT_EQ(run("SELECT view_name FROM duckdb_views() WHERE NOT internal"), "view_name\nv\n");
}

}  // namespace
}  // namespace serac
