#include <filesystem>
#include <utility>

#include "loading.h"
#include "serac/alteration.h"

namespace serac::test {
namespace {

using testing::ElementsAre;

class MergeSchema : public Loading {
 protected:
  std::string parquet(const std::string& name, const std::string& select) {
    sql("COPY (" + select + ") TO '" + folder / name + "'");
    return folder / name;
  }

  const LoadOptions kMerge{.merge_schema = true};
};

TEST_F(MergeSchema, AddsColumnsInTheCommitOfTheirRows) {
  create("id int, name string");
  load_text("id,name\n1,a\n");
  const std::string_view wider = "zip,id,seen on\n1067,2,2026-01-31\n";
  EXPECT_FAILS(load_text(wider), Invalid, "pass --merge-schema");
  notices.clear();
  load_text(wider, {.types = {{"zip", "string"}}, .merge_schema = true});
  EXPECT_THAT(notices, ElementsAre("Added the column zip string",
                                   "Added the column \"seen on\" date", "Loaded 1 row into db.t"));
  EXPECT_EQ(sql("FROM db.t ORDER BY id"), "id,name,zip,seen on\n1,a,,\n2,,1067,2026-01-31\n");
  EXPECT_EQ(sql("SELECT count(*) AS n FROM db.t.metadata_log_entries"), "n\n3\n");
}

TEST_F(MergeSchema, AFailedLoadChangesNoColumnAndTextWidensNone) {
  create("id int");
  EXPECT_FAILS(load_text("id,extra\n5000000000,x\n", kMerge), Invalid, "5000000000");
  EXPECT_FAILS(load_text("id,_file\n1,x\n", kMerge), Invalid, "metadata column");
  EXPECT_FAILS(load_text("id,x\n1,x\n", {.types = {{"id", "long"}}, .merge_schema = true}), Invalid,
               "the table's is int");
  EXPECT_EQ(columns(), "id int");
}

TEST_F(MergeSchema, ALoadOfNoRowsChangesNoColumn) {
  create("id int");
  notices.clear();
  load_text("id,amount\n", kMerge);
  EXPECT_EQ(columns(), "id int");
  EXPECT_THAT(notices, ElementsAre("Loaded 0 rows into db.t"));
}

TEST_F(MergeSchema, LetterCaseAndSpacesMakeNoNewColumn) {
  create("order_id int, \"unit price\" int, zipcode int");
  load_text(" Order ID ,UNIT  PRICE,Zip Code\n1,2,3\n", kMerge);
  load_text(R"({"ORDER_ID ": 4, "UnitPrice": 5, "zip code": 6})", kMerge);
  EXPECT_EQ(sql("FROM db.t ORDER BY 1"), "order_id,unit price,zipcode\n1,2,3\n4,5,6\n");
  EXPECT_FAILS(load_files({parquet("a.parquet", "SELECT 1 AS \"Order ID\"")}, kMerge), Invalid,
               "but has 'order_id'");
}

TEST_F(MergeSchema, AddsMembersAtAnyDepthAndLateInAFile) {
  create("s struct<a: int>, l list<struct<x: int>>, m map<string, struct<v: int>>");
  load_text(
      with_late_row("{}", R"({"s": {"a": 1}})",
                    R"({"s": {"b": "late"}, "l": [{"y": 2}], "m": {"k": {"w": true}}, "n": 3})"),
      kMerge);
  load_text("s,n\n\"{\"\"c\"\": 1.5}\",4\n", kMerge);
  EXPECT_EQ(sql("SELECT s.b, s.c, l[1].y AS y, m['k'].w AS w, n FROM db.t WHERE n > 0 ORDER BY n"),
            "b,c,y,w,n\nlate,,2,true,3\n,1.5,,,4\n");
  EXPECT_EQ(sql("SELECT sum(s.a) AS a FROM db.t"), "a\n30000\n");
}

TEST_F(MergeSchema, ParquetAddsAndWidens) {
  create("id int, f float, d decimal(5,2), big long, s struct<a: int>");
  sql("INSERT INTO db.t VALUES (1, 1.5, 1.25, 1, {a: 1})");
  EXPECT_FAILS(load_files({parquet("a.parquet", "SELECT {a: 1, b: 2} AS s")}), Invalid,
               "no column 's.b'; it has a; pass --merge-schema");
  notices.clear();
  load_files(
      {parquet("b.parquet",
               "SELECT 5000000000 AS ID, 0.1::double AS f, 1e6::decimal(9,2) AS d, 2::int AS "
               "big, {b: 'x', a: 2::bigint} AS s, 7::int AS n"),
       file("c.csv", "id,n,t\n3,8,text\n")},
      kMerge);
  EXPECT_THAT(notices,
              ElementsAre("Widened the column id to long", "Widened the column f to double",
                          "Widened the column d to decimal(9, 2)", "Widened the column s.a to long",
                          "Added the column s.b string", "Added the column n int",
                          "Added the column t string", "Loaded 2 rows into db.t"));
  EXPECT_EQ(sql("SELECT id, f, d, big, s.a, s.b, n, t FROM db.t ORDER BY id"),
            "id,f,d,big,a,b,n,t\n1,1.5,1.25,1,1,,,\n3,,,,,,8,text\n"
            "5000000000,0.1,1000000.00,2,2,x,7,\n");
}

TEST_F(MergeSchema, StartsAgainWhenAnotherWriterAddsAColumn) {
  create("id int");
  bool raced = false;
  on_progress = [&] {
    if (std::exchange(raced, true)) return;
    catalog.load_table("db.t").alter({AddColumn{"theirs", {TypeId::Long}}});
  };
  load_files({parquet("a.parquet", "SELECT 1::bigint AS id, 2 AS mine"), file("b.csv", "id\n3\n")},
             kMerge);
  EXPECT_EQ(sql("FROM db.t ORDER BY id"), "id,theirs,mine\n1,,2\n3,,\n");
}

TEST_F(MergeSchema, AColumnThatTextHasOnlyInItsFolderIsAnError) {
  create("id int, region string DEFAULT 'us'");
  std::filesystem::create_directory(folder / "region=eu");
  for (const std::string_view text : {"id\n1\n", "{\"id\": 1}"}) {
    EXPECT_FAILS(load_files({file("region=eu/in", text)}), Invalid, "only in a folder's name");
  }
  load_files({file("region=eu/in", with_late_row("{}", "{}", R"({"region": "eu"})"))});
  EXPECT_EQ(snapshots(), 1U);
}

}  // namespace
}  // namespace serac::test
