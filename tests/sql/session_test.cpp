#include "serac/session.h"

#include <arrow/array/array_primitive.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <format>
#include <sstream>
#include <thread>

#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "support/errors.h"
#include "support/folders.h"
#include "table/internals.h"

namespace serac {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class SessionTest : public testing::Test {
 protected:
  SessionTest() { csv("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 1::bigint AS id"); }

  static std::string csv(Session& in, const std::string& sql) {
    std::ostringstream out;
    in.run(sql, out, OutputFormat::Csv);
    return out.str();
  }
  std::string csv(const std::string& sql) { return csv(session, sql); }

  std::vector<std::filesystem::path> files_ending(std::string_view suffix) const {
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      if (entry.path().string().ends_with(suffix)) files.push_back(entry.path());
    }
    return files;
  }

  /// Changes db.t's metadata in place, as another writer might have written it.
  void edit_metadata(std::string_view from, std::string_view to) {
    const std::filesystem::path file = std::ranges::max(files_ending(".metadata.json"));
    std::string text = test::read_file(file);
    ASSERT_THAT(text, HasSubstr(from));
    test::overwrite_file(file, text.replace(text.find(from), from.size(), to));
    session = Session(Catalog::open(folder.path()));
  }

  test::TempFolder folder;
  Catalog catalog = Catalog::open(folder.path());
  Session session{catalog};
};

TEST_F(SessionTest, QueryStreamsTheLastStatementAsArrow) {
  const auto reader = import_rows(
      session.query("INSERT INTO db.t FROM range(2, 100001); SELECT 0; SELECT id FROM db.t"));
  int64_t next = 1;
  while (const auto batch = next_batch(*reader)) {
    const auto& ids = static_cast<const arrow::Int64Array&>(*batch->column(0));
    EXPECT_EQ(ids.Value(0), next);
    next += ids.length();
  }
  EXPECT_EQ(next, 100001);
}

TEST_F(SessionTest, QueryKeepsTheZoneOfNanosecondTimestamps) {
  const auto reader = import_rows(session.query("SELECT ['2024-01-01'::timestamptz_ns] AS l"));
  EXPECT_EQ(reader->schema()->field(0)->type()->field(0)->type()->ToString(),
            "timestamp[ns, tz=UTC]");
  EXPECT_EQ(next_batch(*reader)->num_rows(), 1);
}

TEST_F(SessionTest, AnExactNameWinsBetweenATableAndAView) {
  csv("CREATE VIEW db.v AS SELECT 7 AS id");
  // As another engine could name it.
  Internals::backend(catalog)->rename_view({{"db"}, "v"}, {{"db"}, "T"});
  EXPECT_EQ(csv("SELECT id FROM db.T"), "id\n7\n");
  EXPECT_FAILS(csv("DROP TABLE db.T PURGE"), NotFound, "is a view");
  EXPECT_FAILS(csv("DELETE FROM db.T"), Invalid, "only delete from base table");
  EXPECT_FAILS(csv("DROP VIEW db.t"), NotFound, "is a table");
  EXPECT_EQ(csv("SELECT id FROM db.t"), "id\n1\n");
}

TEST_F(SessionTest, QueryOfAChangeHasNoColumns) {
  const auto reader = import_rows(session.query("CREATE NAMESPACE other"));
  EXPECT_EQ(reader->schema()->num_fields(), 0);
  EXPECT_EQ(next_batch(*reader), nullptr);
}

TEST_F(SessionTest, ALateErrorFailsTheStream) {
  const std::string sql = "SELECT if(i < 3000000, i, error('late')) FROM range(4000000) r(i)";
  const auto reader = import_rows(session.query(sql));
  EXPECT_FAILS(while (next_batch(*reader)){}, Invalid, "late");
  EXPECT_FAILS(session.query(sql + "; SELECT 1"), Invalid, "late");
}

TEST_F(SessionTest, RowsFailOnceTheSessionHasMovedOn) {
  const auto first = import_rows(session.query("FROM db.t, range(10000000)"));
  const auto second = import_rows(session.query("FROM db.t, range(10000000)"));
  EXPECT_FAILS(next_batch(*first), Invalid, "moved on");
  session = Session(catalog);
  EXPECT_FAILS(next_batch(*second), Invalid, "moved on");
}

TEST_F(SessionTest, EachStatementSeesTheLatestCommitAndATransactionSeesOne) {
  Session other(Catalog::open(folder.path()));
  const std::string count = "SELECT count(*) AS n FROM db.t";
  csv(other, "INSERT INTO db.t VALUES (2)");
  EXPECT_EQ(csv("BEGIN;" + count), "n\n2\n");
  csv(other, "INSERT INTO db.t VALUES (3)");
  EXPECT_EQ(csv("SELECT count(*) AS n FROM DB.T"), "n\n2\n");
  EXPECT_EQ(csv("COMMIT;" + count), "n\n3\n");
}

TEST_F(SessionTest, CancellingCommitsNothingAndLeavesTheSessionUsable) {
  bool is_armed = false;
  session = Session(catalog, {.progress = [&](double done) {
                      EXPECT_TRUE(done > 0 && done <= 1) << done;
                      if (is_armed) session.cancel();
                    }});
  csv("CREATE TEMP TABLE many AS SELECT 1 AS id FROM range(1000000)");
  for (const char* statement : {"INSERT INTO db.t", "CREATE TABLE db.u AS", "SELECT *"}) {
    is_armed = true;
    EXPECT_FAILS(csv(std::format("{} FROM many WHERE hash(id) > 0", statement)), Cancelled,
                 "cancelled");
  }
  is_armed = false;
  EXPECT_EQ(csv("FROM db.t"), "id\n1\n");
  EXPECT_FALSE(catalog.has_table("db.u"));
  EXPECT_EQ(files_ending(".parquet").size(), 1);
}

TEST_F(SessionTest, AnotherThreadCanCancel) {
  const std::jthread canceller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      session.cancel();
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  });
  EXPECT_FAILS(csv("SELECT max(hash(i)) FROM range(1000000000000) r(i)"), Cancelled, "cancelled");
}

TEST_F(SessionTest, AnErrorKeepsItsKindAndMessageThroughDuckDb) {
  const std::filesystem::path file = files_ending(".parquet").at(0);
  test::overwrite_file(file, test::read_file(file).substr(0, 40));
  EXPECT_FAILS(csv("FROM db.t"), Corrupt, file.filename().string());
  EXPECT_FAILS(csv("CREATE TABLE db.u AS FROM db.t"), Corrupt, file.filename().string());
  EXPECT_EQ(csv("SELECT 1 AS fine"), "fine\n1\n");
}

TEST_F(SessionTest, ATableWithDamagedMetadataCanBeDropped) {
  edit_metadata("{", "damaged");
  EXPECT_FAILS(csv("FROM db.t"), Corrupt, ".metadata.json");
  EXPECT_EQ(csv("DROP TABLE db.t; SHOW TABLES"), "namespace,tableName,isTemporary\n");
}

TEST_F(SessionTest, ReadsASnapshotIdThatWasPrintedUnsigned) {
  const std::string id = std::to_string(catalog.load_table("db.t").current_snapshot()->id);
  const std::filesystem::path file = files_ending(".metadata.json").at(0);
  while (test::read_file(file).contains(":" + id)) edit_metadata(":" + id, ":18446744073709551614");
  EXPECT_EQ(csv("FROM db.t VERSION AS OF -2"), "id\n1\n");
}

TEST_F(SessionTest, VariantsAndShapesComeAsATablesDo) {
  csv(R"(CREATE TABLE db.v (v variant, g geography, s struct<l: list<variant>>, m map<int, geometry>)
         TBLPROPERTIES ('format-version' = '3');
         INSERT INTO db.v VALUES ({a: 1}, 'POINT (1 2)', {l: [NULL, 2]}, MAP {1: 'POINT (3 4)'}),
                                 (NULL, NULL, NULL, NULL))");
  Table table = catalog.load_table("db.v");
  const std::string printed = csv("FROM db.v");
  table.overwrite(session.query("FROM db.v"));
  EXPECT_EQ(csv("FROM db.v"), printed);

  const auto extension_of = [](const Rows& rows, int column) {
    ArrowSchema schema{};
    rows.get()->get_schema(rows.get(), &schema);
    const auto field = unwrap(arrow::ImportSchema(&schema))->field(column);
    return field->ToString(true);
  };
  for (const Rows& rows : {session.query("FROM db.v"), table.scan().read()}) {
    EXPECT_THAT(extension_of(rows, 0), HasSubstr("parquet.variant"));
    EXPECT_THAT(extension_of(rows, 1), HasSubstr(R"({"crs":"OGC:CRS84","edges":"spherical"})"));
  }
}

TEST_F(SessionTest, AnUnknownTransformIsReadButNotWritten) {
  csv(R"(CREATE OR REPLACE TABLE db.t PARTITIONED BY (bucket(4, id)) TBLPROPERTIES ('format-version' = '3')
         AS SELECT range AS id, -range AS n FROM range(20))");
  edit_metadata("bucket[4]", "zorder");
  edit_metadata(R"("source-id":1)", R"("source-ids":[1,2])");
  EXPECT_EQ(csv("FROM db.t WHERE id = 7 OR n = -9 ORDER BY id"), "id,n\n7,-7\n9,-9\n");
  EXPECT_EQ(csv("SELECT sum(record_count) AS n FROM db.t.files"), "n\n20\n");
  for (const char* write : {"INSERT INTO db.t VALUES (1, 1)", "UPDATE db.t SET n = 0"}) {
    EXPECT_FAILS(csv(write), Unsupported, "zorder");
  }
  csv("ALTER TABLE db.t SET TBLPROPERTIES ('a' = 'b')");
  EXPECT_THAT(test::read_file(std::ranges::max(files_ending(".metadata.json"))),
              HasSubstr(R"("source-ids":[1,2])"));
}

TEST_F(SessionTest, NamesThatDifferOnlyInCaseAreToldApart) {
  catalog.create_table("db.T", Schema::parse("a int"));
  catalog.create_table("db.Ab", Schema::parse("a int"));
  catalog.create_table("db.aB", Schema::parse("a int"));
  EXPECT_EQ(csv("INSERT INTO db.T VALUES (2); FROM db.T; FROM db.t"), "a\n2\nid\n1\n");
  EXPECT_FAILS(csv("FROM db.ab"), Invalid, "could mean 'Ab' or 'aB'");
}

class AlikeColumnsTest : public SessionTest {
 protected:
  AlikeColumnsTest() {
    // As another engine would: the public functions refuse such columns.
    const Schema alike = Schema::parse(R"(a int, "A" int, s struct<b: int, "B": int>)");
    TableTransaction::create(Internals::backend(catalog), TableId::parse("db.u"), alike, {})
        .commit();
    csv("INSERT INTO db.u VALUES (1, 2, (3, 4)), (2, 1, (4, 3))");
  }

  std::string rows() { return csv("SELECT a_1, A_2, s.b_4, s.B_5 FROM db.u ORDER BY ALL"); }
};

TEST_F(AlikeColumnsTest, TheBareNameSaysWhatToWrite) {
  const std::string before = rows();
  for (const char* statement : {
           R"(SELECT "A" FROM db.u)",
           R"(SELECT max(a) FROM db.u)",
           R"(DELETE FROM db.u WHERE "A" = 1)",
           R"(UPDATE db.u SET "A" = 7)",
           R"(UPDATE db.u SET a_1 = u."A" + 1)",
           R"(MERGE INTO db.u USING db.t ON "A" = id WHEN MATCHED THEN DELETE)",
           R"(SELECT 1 FROM db.u JOIN (SELECT 1 AS a) USING (a))",
           R"(FROM (SELECT 1 AS a) WHERE EXISTS (FROM db.u WHERE "A" = 1))",
           R"(SELECT "A" FROM table_changes('db.u'))",
           R"(CALL system.rewrite_data_files('db.u', where => '"A" = 1'))",
       }) {
    EXPECT_FAILS(csv(statement), Invalid, "write a_1 for 'a', or A_2 for 'A'") << statement;
  }
  EXPECT_FAILS(csv(R"(UPDATE db.u SET s."B" = 7)"), Invalid, "write b_4 for 'b', or B_5 for 'B'");
  EXPECT_FAILS(csv(R"(DELETE FROM db.u WHERE s."B" = 3)"), Invalid, "Could not find key");
  EXPECT_FAILS(csv(R"(INSERT INTO db.u ("A") VALUES (7))"), Invalid, "does not have a column");
  EXPECT_EQ(rows(), before);
}

TEST_F(AlikeColumnsTest, EachGoesByItsFieldId) {
  csv("DELETE FROM db.u WHERE A_2 = 1; UPDATE db.u SET A_2 = 7, s.B_5 = 8");
  EXPECT_EQ(rows(), "a_1,A_2,b_4,B_5\n1,7,3,8\n");
  csv(R"(ALTER TABLE db.u ALTER COLUMN "A" FIRST)");
  EXPECT_EQ(csv("SELECT * EXCLUDE s FROM db.u"), "A_2,a_1\n7,1\n");
  EXPECT_EQ(csv(R"(ALTER TABLE db.u RENAME COLUMN "A" TO z; SELECT a, z FROM db.u)"), "a,z\n1,7\n");
}

TEST_F(SessionTest, ShowCreateTableMakesTheSameTable) {
  csv(R"(CREATE TABLE db.u (id long NOT NULL, "a b" decimal(9,2) DEFAULT 1.5 COMMENT 'it''s',
         d date DEFAULT DATE '2024-01-31', b binary DEFAULT X'00ff', f fixed(3),
         s struct<"x y": list<int NOT NULL> COMMENT 'c', m: map<string, double NOT NULL>>)
         PARTITIONED BY (bucket(4, id) AS shard, month(d)) TBLPROPERTIES ('format-version' = '3');
         ALTER TABLE db.u WRITE ORDERED BY "a b" DESC NULLS FIRST)");
  const Table before = catalog.load_table("db.u");
  std::ostringstream sql;
  session.run("SHOW CREATE TABLE db.u", sql);
  csv("DROP TABLE db.u PURGE;" + sql.str());
  const Table after = catalog.load_table("db.u");
  EXPECT_EQ(after.schema(), before.schema());
  EXPECT_EQ(after.partitioned_by(), before.partitioned_by());
  EXPECT_EQ(after.sorted_by(), before.sorted_by());
  EXPECT_EQ(after.properties(), before.properties());
}

TEST_F(SessionTest, TravelsToALiteralSnapshotId) {
  const int64_t id = catalog.load_table("db.t").current_snapshot()->id;
  csv("INSERT INTO db.t VALUES (2)");
  EXPECT_EQ(csv(std::format("FROM db.t VERSION AS OF {0} a, db.t VERSION AS OF '{0}'", id)),
            "id,id\n1,1\n");
}

TEST_F(SessionTest, AFailedOutputStreamIsAnError) {
  for (const auto format : {OutputFormat::Table, OutputFormat::Csv, OutputFormat::Jsonl}) {
    std::ostream broken(nullptr);
    EXPECT_FAILS(session.run("FROM db.t; DROP TABLE db.t", broken, format), Io, "cannot write");
  }
  EXPECT_TRUE(catalog.has_table("db.t"));
}

TEST_F(SessionTest, RefusesANulByteRatherThanRunWhatIsBeforeIt) {
  using namespace std::string_literals;
  EXPECT_FAILS(csv("INSERT INTO db.t FROM db.t\0 WHERE false"s), Invalid, "NUL");
}

TEST_F(SessionTest, KeepsTextThatIsNotUtf8OutOfMetadata) {
  EXPECT_FAILS(csv("ALTER TABLE db.t SET TBLPROPERTIES (note = 'caf\xE9')"), Invalid, "UTF-8");
}

TEST_F(SessionTest, Completes) {
  csv("CREATE TABLE db.orders (order_id int, amount int)");
  EXPECT_THAT(session.completions("sel"), Contains("select"));
  EXPECT_THAT(session.completions("SHOW TBLP"), ElementsAre("TBLPROPERTIES"));
  EXPECT_THAT(session.completions("SELECT date_tr"), ElementsAre("date_trunc"));
  EXPECT_THAT(session.completions("FROM db."), ElementsAre("orders", "t"));
  EXPECT_THAT(session.completions("FROM db.orders.sn"), ElementsAre("snapshots"));
  EXPECT_THAT(session.completions("FROM db.orders o WHERE o.am"), ElementsAre("amount"));
  EXPECT_THAT(session.completions("FROM db.orders WHERE order_"), ElementsAre("order_id"));
  EXPECT_THAT(session.completions("SELECT 'sel"), IsEmpty());
}

TEST(Session, KnowsWhenAStatementIsComplete) {
  for (const char* sql : {"SELECT 1;", "SELECT ';'; -- note\n", "SELECT 1; /* x */ "}) {
    EXPECT_TRUE(Session::is_complete(sql)) << sql;
  }
  for (const char* sql :
       {"", "SELECT 1", "SELECT ';", "SELECT 1 -- ;", "SELECT 1; /* ;", "SELECT $a$;"}) {
    EXPECT_FALSE(Session::is_complete(sql)) << sql;
  }
}

}  // namespace
}  // namespace serac
