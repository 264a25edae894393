#include "load/loading.h"

namespace serac {
namespace {

class Staging : public test::Loading {
 protected:
  Staging() {
    create("id long");
    sql("INSERT INTO db.t VALUES (1); ALTER TABLE db.t CREATE BRANCH audit;"
        "ALTER TABLE db.t SET TBLPROPERTIES ('write.wap.enabled' = 'true')");
  }

  std::string total(const std::string& table) { return sql("SELECT sum(id) AS n FROM " + table); }
};

TEST_F(Staging, GoesToTheBranchThatIsNamed) {
  const std::string parquet = folder / "in.parquet";
  sql("COPY (SELECT 100::long AS id) TO '" + parquet + "'");
  load_text("id\n10\n", {.into = "db.t.branch_audit"});
  load_files({parquet}, {.into = "db.t.branch_audit"});
  load_files({parquet, file("more", "id\n1000\n")}, {.into = "db.t.branch_audit"});
  EXPECT_EQ(total("db.t.branch_audit"), "n\n1211\n");
  EXPECT_EQ(total("db.t"), "n\n1\n");
  EXPECT_FAILS(load_text("id\n2\n", {.into = "db.t.branch_other"}), NotFound, "no branch 'other'");
  EXPECT_FAILS(load_text("id\n2\n", {.into = "db.t.snapshots"}), Invalid, "metadata table");
  EXPECT_FALSE(catalog.has_namespace("db.t"));
}

TEST_F(Staging, FollowsTheCatalogsSettings) {
  const std::string warehouse = catalog.load_table("db.t").location() + "/../..";
  Session staging(Catalog::open(warehouse, {{"spark.wap.id", "w"}}));
  load(staging, {.files = {file("in", "id\n10\n")}, .into = "db.t"});
  EXPECT_FAILS(staging.query("REPLACE TABLE db.t AS SELECT 2 AS id"), Invalid, "cannot be staged");
  EXPECT_EQ(total("db.t"), "n\n1\n");
  sql("CALL system.publish_changes('db.t', 'w')");
  EXPECT_EQ(total("db.t"), "n\n11\n");
  EXPECT_FAILS(Session(Catalog::open(warehouse, {{"spark.wap", "w"}})), Unsupported,
               "spark.wap.id");
}

}  // namespace
}  // namespace serac
