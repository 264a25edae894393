#include <gtest/gtest.h>

#include <format>
#include <sstream>

#include "serac/session.h"
#include "support/folders.h"

namespace serac {
namespace {

/// Each query gives the numbers from 0 up in `i`.
class InsertOrder : public testing::TestWithParam<std::string> {};

TEST_P(InsertOrder, IsTheQuerysWithManyThreads) {
  const test::TempFolder folder;
  Session session(Catalog::open(folder.path(), {{"serac.threads", "4"}}));
  std::ostringstream out;
  session.run(
      std::format("CREATE NAMESPACE db; CREATE TEMP TABLE source AS FROM range(500000) r(i); "
                  "CREATE TABLE db.t AS {}; "
                  "SELECT count(*) AS n, bool_and(i = place - 1) AS in_order "
                  "FROM (SELECT i, row_number() OVER () AS place FROM db.t)",
                  GetParam()),
      out, OutputFormat::Csv);
  EXPECT_TRUE(out.str().ends_with("n,in_order\n500000,true\n")) << out.str();
}

INSTANTIATE_TEST_SUITE_P(
    Sql, InsertOrder,
    testing::Values(
        // The first rows are slow, and the rest so large that their threads have to wait.
        "SELECT i, if(i < 120000, sha256(sha256(sha256(i::varchar))), repeat('x', 400)) AS text "
        "FROM source",
        "FROM source WHERE i < 200000 UNION ALL FROM source WHERE i >= 200000",
        "SELECT 499999 - i AS i FROM source ORDER BY 1", "FROM range(900000) r(i) LIMIT 500000"));

}  // namespace
}  // namespace serac
