#include "loading.h"

namespace serac::test {
namespace {

class Load : public Loading {
 protected:
  std::string parquet(const std::string& name, const std::string& select) {
    sql("COPY (" + select + ") TO '" + folder / "made.parquet" + "'");
    return file(name, read_file(folder / "made.parquet"));
  }
};

constexpr std::string_view kOrders =
    "id,ts\n2,2024-03-01 10:00\n1,2024-03-01 11:00\n3,2024-03-02\n";

TEST_F(Load, CreatesTheTableWithItsRowsInOneCommit) {
  const LoadResult result =
      load_text(kOrders, {.partition_by = "day(ts)",
                          .sort_by = "id",
                          .properties = {{"format-version", "3"}, {"a", "b"}}});
  EXPECT_EQ(result.rows, 3);
  const Table table = catalog.load_table("db.t");
  EXPECT_EQ(table.partitioned_by(), "day(ts)");
  EXPECT_EQ(table.format_version(), 3);
  EXPECT_EQ(table.properties().at("a"), "b");
  EXPECT_EQ(table.scan().files().size(), 2U);
  EXPECT_EQ(sql("SELECT id FROM db.t WHERE ts < '2024-03-02'"), "id\n1\n2\n");
  EXPECT_EQ(sql("SELECT count(*) AS n FROM db.t.metadata_log_entries"), "n\n1\n");
  EXPECT_THAT(notices, testing::ElementsAre(
                           "Loaded 3 rows into the new table db.t (id long, ts timestamp)"));
}

TEST_F(Load, OptionsMustAgreeWithAnExistingTable) {
  load_text(kOrders, {.partition_by = "day(ts)", .sort_by = "id"});
  EXPECT_FAILS(load_text(kOrders, {.partition_by = "month(ts)"}), Invalid, "which has 'day(ts)'");
  EXPECT_FAILS(load_text(kOrders, {.sort_by = "id desc"}), Invalid, "--sort-by");
  EXPECT_FAILS(load_text(kOrders, {.properties = {{"format-version", "3"}}}), Invalid,
               "--property");
  EXPECT_FAILS(load_text(kOrders, {.types = {{"id", "int"}}}), Invalid, "the table's is long");
  EXPECT_EQ(snapshots(), 1U);
  EXPECT_FALSE(load_text(kOrders, {.into = "DB.T",
                                   .partition_by = "days(TS)",
                                   .sort_by = "id asc",
                                   .properties = {{"format-version", "2"}},
                                   .types = {{"id", "bigint"}}})
                   .created_table);
  EXPECT_EQ(snapshots(), 2U);
}

TEST_F(Load, AFailureLeavesNothingThatItMade) {
  EXPECT_FAILS(load_text(kOrders, {.partition_by = "day(missing)"}), Invalid, "missing");
  EXPECT_FAILS(load_text(kOrders, {.types = {{"missing", "int"}}}), Invalid, "not a column");
  EXPECT_FAILS(load_files({file("a.csv", kOrders), folder / "b.csv"}), NotFound, "b.csv");
  EXPECT_FAILS(load_files({folder.path()}), Invalid, "is a folder");
  expect_nothing_left();
  catalog.create_namespace("db");
  EXPECT_FAILS(load_text(with_late_row("a,b", "1,2", "x")), Invalid, "line 30002");
  EXPECT_TRUE(catalog.has_namespace("db"));
}

TEST_F(Load, CancellingLeavesNothingAndTheSessionUsable) {
  on_progress = [&] { session.cancel(); };
  EXPECT_FAILS(load_text(with_late_row("a,b", "1,2", "1.5,2")), Cancelled, "cancelled");
  expect_nothing_left();
  on_progress = [] {};
  EXPECT_EQ(load_text(kOrders).rows, 3);
}

TEST_F(Load, FileNamesAreLiteral) {
  file("ab.csv", "id\n100\n");
  parquet("ab.parquet", "SELECT 100::long AS id");
  for (const std::string name : {"a*", "a?", "[a]b", "it's \"x\"", "a\\b", "id=100"}) {
    load_files({file(name + ".csv", "id\n1\n")});
    load_files({parquet(name + ".parquet", "SELECT 1::long AS id")});
  }
  EXPECT_EQ(sql("SELECT sum(id) AS n FROM db.t"), "n\n12\n");
}

TEST_F(Load, FilesOfAllKindsMatchByNameInOneSnapshot) {
  load_files({parquet("a", "SELECT 1::int AS id, 'one' AS name"),
              parquet("b", "SELECT 'two' AS NAME, 2::long AS id"),
              file("c", "name;id;x\nthree;3;0,5\n"), file("d", "x,id\n1.5,4\n"),
              file("e", R"({"id":5})")});
  EXPECT_EQ(columns(), "id long, name string, x double");
  EXPECT_EQ(sql("FROM db.t ORDER BY id"), "id,name,x\n1,one,\n2,two,\n3,three,0.5\n4,,1.5\n5,,\n");
  EXPECT_EQ(snapshots(), 1U);
}

TEST_F(Load, ParquetKeepsItsTypes) {
  const std::string select =
      "SELECT true b, 1::int i, 1.5::float f, 1.25::decimal(9,2) d, DATE '2024-01-31' dt, "
      "TIME '10:00:00' t, TIMESTAMP '2024-01-31 10:00:00' ts, TIMESTAMPTZ '2024-01-31 10:00:00Z' "
      "tz, "
      "'f79c3e09-677c-4bbd-a479-3f349cb785e7'::uuid u, 'x'::blob x, [1, NULL] l, {a: 'y'} s, "
      "MAP {'k': 1} m";
  load_files({parquet("same", select)});
  EXPECT_THAT(columns(),
              testing::HasSubstr("t time, ts timestamp, tz timestamptz, u uuid, x binary"));
  load_files({parquet("narrower", "SELECT * REPLACE (1::tinyint AS i) FROM (" + select + ")")});
  EXPECT_EQ(sql("FROM db.t"), sql(select + " FROM range(2)"));
}

TEST_F(Load, ParquetIsNeverRoundedOrDropped) {
  create("id int, ts timestamp, s struct<a: int>, country string default 'US'");
  const auto load_row = [&](const std::string& row) {
    load_files({parquet("p", "SELECT " + row)});
  };
  EXPECT_FAILS(load_row("1.5::double AS id"), Invalid, "/p'");
  EXPECT_FAILS(load_row("3000000000 AS id"), Invalid, "'id'");
  EXPECT_FAILS(load_row("TIMESTAMPTZ '2024-01-31 10:00:00+02' AS ts"), Invalid, "'ts'");
  EXPECT_FAILS(load_row("TIMESTAMP_NS '2024-01-31 10:00:00.000000001' AS ts"), Invalid, "'ts'");
  EXPECT_FAILS(load_row("1 AS id, 2 AS extra"), Invalid, "/p: the table has no column 'extra'");
  EXPECT_FAILS(load_row("{a: 1, extra: 2} AS s"), Invalid, "extra");
  EXPECT_EQ(snapshots(), 0U);
  load_row("1 AS id");
  load_files({parquet("a", "SELECT 2 AS id"), parquet("b", "SELECT 3 AS id, 'DE' AS country")});
  EXPECT_EQ(sql("SELECT id, country FROM db.t ORDER BY id"), "id,country\n1,US\n2,US\n3,DE\n");
}

TEST_F(Load, DamagedParquetIsNamed) {
  const std::string good =
      parquet("good", "SELECT range AS id, md5(range::text) s FROM range(5000)");
  std::string bytes = read_file(good);
  EXPECT_FAILS(load_files({good, file("cut", bytes.substr(0, bytes.size() / 2))}), Corrupt,
               "/cut'");
  EXPECT_FAILS(load_files({file("text.parquet", "id\n1\n")}), Corrupt, "not a Parquet file");
  bytes.replace(4, 200, 200, '\xFF');
  EXPECT_FAILS(load_files({good, file("damaged", bytes)}), Corrupt, "/damaged'");
  expect_nothing_left();
}

}  // namespace
}  // namespace serac::test
