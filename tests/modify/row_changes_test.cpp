#include "modify/row_changes.h"

#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <set>

#include "serac/alteration.h"
#include "support/changing_table.h"

namespace serac::test {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

using Changes = EachFlavour;
FOR_EACH_FLAVOUR(Changes);

TEST_P(Changes, DeleteKeepsRowsWhoseTestIsUnknown) {
  create("x int");
  append("[[null], [5]]");
  const int64_t before = table().current_snapshot().value().id;
  EXPECT_EQ(table().delete_where("x != 5").deleted, 0);
  EXPECT_EQ(table().current_snapshot().value().id, before);

  append("[[1], [2], [null]]");
  EXPECT_EQ(table().delete_where("x = 2").deleted, 1);
  EXPECT_EQ(lines(), (Lines{"1", "5", "null", "null"}));
  EXPECT_EQ(summary_of(table(), "operation"), GetParam().merges_on_read ? "delete" : "overwrite");
  EXPECT_EQ(table().delete_where("x > 0").deleted, 2);
  EXPECT_EQ(lines(), (Lines{"null", "null"}));
}

TEST_P(Changes, DeleteOfWholeFilesOpensNoneAndCountsOnlyLiveRows) {
  create("id int, part string", {.partition_by = "part"});
  append(R"([[1, "a"], [2, "a"], [3, "a"], [4, "b"]])");
  table().delete_where("id = 2");
  for (const DataFile& file : live_files(table())) {
    if (file.partition[0] == Value("a")) std::filesystem::remove(local_path(file.path));
  }
  const auto before = stored_files();
  EXPECT_EQ(table().delete_where("part = 'a'").deleted, 2);
  EXPECT_EQ(stored_files(), before);
  EXPECT_EQ(lines(), Lines{"4 b"});
  EXPECT_EQ(summary_of(table(), "operation"), "delete");
  EXPECT_THAT(live_files(table(), FileContent::PositionDeletes), IsEmpty());
}

TEST_P(Changes, FileThatLosesItsLastRowsIsRemoved) {
  create("id int");
  append("[[1], [2], [3]]");
  table().delete_where("id = 2");
  EXPECT_EQ(table().delete_where("id in (1, 3)").deleted, 2);
  EXPECT_THAT(live_files(table()), IsEmpty());
  EXPECT_THAT(live_files(table(), FileContent::PositionDeletes), IsEmpty());
}

TEST_P(Changes, SurvivorsKeepTheirOrderAcrossRowGroupsAndPages) {
  create("id int, name string, tags list<string>",
         {.properties = {{"write.parquet.row-group-limit", "3000"},
                         {"write.parquet.page-row-limit", "500"}}});
  std::string json;
  Lines expected;
  for (int id = 19999; id >= 0; --id) {
    json +=
        std::format(R"({}[{}, "name {}", ["t{}"]])", json.empty() ? "" : ",", id, id % 7, id % 3);
    if (id != 4321 && (id < 700 || id > 1500))
      expected.push_back(std::format("{} name {}", id, id % 7));
  }
  append("[" + json + "]");
  EXPECT_EQ(table().delete_where("id = 4321").deleted, 1);
  EXPECT_EQ(table().delete_where("id between 700 and 1500").deleted, 801);
  EXPECT_EQ(lines_of(table(), {.columns = {"id", "name"}}), expected);
  EXPECT_THAT(lines_of(table(), {.filter = "id = 4322"}),
              testing::ElementsAre(testing::HasSubstr("t2")));
}

TEST_P(Changes, UpdateMovesRowsBetweenPartitions) {
  create("id int not null, part string, price decimal(9,2)", {.partition_by = "part"});
  append(R"([[1, "a", "1.50"], [2, "a", "2.50"], [3, "b", "3.50"]])");
  EXPECT_EQ(table().update_where("id >= 2", {{"part", "'c'"}, {"price", "NULL"}}).updated, 2);
  EXPECT_EQ(table().update_where("id = 3", {{"PRICE", "-9.99"}}).updated, 1);
  EXPECT_EQ(lines(), (Lines{"1 a 1.50", "2 c null", "3 c -9.99"}));
  EXPECT_EQ(table().scan({.filter = "part = 'c'"}).count(), 2);

  EXPECT_FAILS(table().update_where("true", {{"id", "NULL"}}), Invalid, "required");
  EXPECT_FAILS(table().update_where("true", {{"id", "1 + 1"}}), Invalid, "the value for 'id'");
  EXPECT_FAILS(table().update_where("true", {{"id", "1"}, {"ID", "2"}}), Invalid, "set twice");
  EXPECT_FAILS(table().update_where("true", {}), Invalid, "needs a column");
  EXPECT_FAILS(table().update_where("", {{"id", "1"}}), Invalid, "'true'");
  EXPECT_FAILS(table().delete_where(" "), Invalid, "'true'");
}

TEST_P(Changes, BranchChangesLeaveMainAlone) {
  create("id int, v string");
  append(R"([[1, "a"], [2, "b"], [3, "c"]])");
  change_metadata({update::SetRef{"audit", SnapshotRef{table().current_snapshot().value().id}}});
  table().delete_where("id = 3");
  const WriteOptions audit{.branch = "audit"};
  table().delete_where("id = 1", audit);
  table().update_where("id = 2", {{"v", "'x'"}}, audit);
  table().upsert(rows(R"([[3, "y"], [4, "z"]])"), {"id"}, audit);
  table().overwrite(rows(R"([[5, "w"]])"), "id >= 4", audit);
  EXPECT_EQ(sorted_lines_of(table(), {.ref = "audit"}), (Lines{"2 x", "3 y", "5 w"}));
  EXPECT_EQ(lines(), (Lines{"1 a", "2 b"}));
  EXPECT_FAILS(table().delete_where("true", {.branch = "nope"}), NotFound, "no branch");
}

TEST_P(Changes, RowsOfAnOlderSpecAreRewrittenOrDeletedUnderTheirOwn) {
  create("id int, a string, b string", {.partition_by = "a"});
  append(R"([[1, "x", "p"], [2, "x", "p"], [3, "x", "q"]])");
  repartition("a, b");
  table().delete_where("id = 1");
  EXPECT_EQ(lines(), (Lines{"2 x p", "3 x q"}));
  if (GetParam().merges_on_read) {
    const DataFile deletes = live_files(table(), FileContent::PositionDeletes).at(0);
    EXPECT_EQ(deletes.spec_id, 0);
    EXPECT_EQ(deletes.partition, Partition{"x"});
  } else {
    EXPECT_THAT(live_files(table()),
                testing::AllOf(SizeIs(2), Each(testing::Field(&DataFile::spec_id, 1))));
  }
}

TEST_P(Changes, RewritingSortsWhatWasWrittenBeforeTheOrder) {
  if (GetParam().merges_on_read) GTEST_SKIP();
  create("id int");
  append("[[2], [4], [1], [3]]");
  table().alter({SetSortOrder{"id desc"}});
  table().delete_where("id = 2");
  table().delete_where("id = 3");
  EXPECT_EQ(lines_of(table()), (Lines{"4", "1"}));
  EXPECT_EQ(live_files(table()).at(0).sort_order_id, 1);
}

TEST_P(Changes, RemoveCountsEachRowOnceAndRefusesStrangers) {
  create("id int");
  append("[[1], [2], [3]]");
  const TableState state = Internals::state(table());
  const std::string path = live_files(table()).at(0).path;
  const auto before = stored_files();
  const auto attempt = [&](std::string_view file, int64_t position) {
    RowChanges changes(state, {}, RowCommand::Merge);
    changes.write(batch_from_json(state.metadata->schema().fields, "[[9]]"));
    changes.remove(file, std::array{position});
    changes.finish({});
  };
  EXPECT_FAILS(attempt(path, 3), Invalid, "beyond the 3 rows");
  EXPECT_FAILS(attempt(path, -1), Invalid, "negative");
  EXPECT_FAILS(attempt("other", 0), Invalid, "not among the data files");
  EXPECT_EQ(stored_files(), before);

  RowChanges changes(state, {}, RowCommand::Merge);
  EXPECT_THAT(changes.written_fields(), SizeIs(GetParam().version == 3 ? 2 : 1));
  EXPECT_EQ(changes.remove(path, std::array<int64_t, 3>{2, 0, 2}), 2);
  EXPECT_EQ(changes.remove(path, std::array<int64_t, 1>{0}), 0);
  TableTransaction transaction(warehouse_.catalog, state);
  transaction.edit(changes.finish({}));
  transaction.commit();
  EXPECT_EQ(lines(), Lines{"2"});
}

TEST_P(Changes, KeepLineage) {
  if (GetParam().version < 3) GTEST_SKIP();
  create("id int, v string");
  append(R"([[1, "a"], [2, "a"], [3, "a"], [4, "a"], [5, "a"]])");
  table().delete_where("id = 1");
  table().update_where("id = 3", {{"v", "'b'"}});
  table().upsert(rows(R"([[4, "c"], [6, "c"]])"), {"id"});
  table().overwrite(rows("[]"), "id = 2");
  const ScanOptions lineage{.filter = "id < 6",
                            .columns = {"id", "_row_id", "_last_updated_sequence_number"}};
  EXPECT_EQ(sorted_lines_of(table(), lineage), (Lines{"3 2 3", "4 3 4", "5 4 1"}));
  EXPECT_GT(std::stoi(lines_of(table(), {.filter = "id = 6", .columns = {"_row_id"}}).at(0)), 4);
}

TEST_P(Changes, KeepLineageApartFromColumnsOfItsNames) {
  if (GetParam().version < 3) GTEST_SKIP();
  create("id int, _row_id long, _last_updated_sequence_number long");
  append("[[1, 10, 11], [2, 20, 21], [3, 30, 31]]");
  table().update_where("id = 1", {{"id", "4"}});
  table().upsert(rows("[[5, 20, 51]]"), {"_row_id"});
  EXPECT_EQ(lines(), (Lines{"3 30 31", "4 10 11", "5 20 51"}));
  for (const DataFile& file : live_files(table())) {
    const auto reader = parquet::ParquetFileReader::OpenFile(local_path(file.path));
    const parquet::SchemaDescriptor& stored = *reader->metadata()->schema();
    std::set<std::string> names;
    for (int i = 0; i < stored.num_columns(); ++i) names.insert(stored.Column(i)->name());
    EXPECT_THAT(names, SizeIs(stored.num_columns()));
  }
}

TEST_P(Changes, RefuseFilesWhosePartitionCannotBeWrittenAgain) {
  create("id int, k int", {.partition_by = "bucket(4, k)"});
  append("[[1, 7], [2, 7]]");
  repartition("");
  std::string json = read_file(local_path(table().metadata_location()));
  json.replace(json.find("bucket[4]"), 6, "future");
  const std::string copy = local_path(table().location()) + "/future.metadata.json";
  overwrite_file(copy, json);
  Table future = catalog_.register_table("db.future", copy);

  const auto before = stored_files();
  EXPECT_FAILS(future.delete_where("id = 1"), Unsupported, "transform or its column is unknown");
  EXPECT_FAILS(future.overwrite(rows("[[3, 7]]")), Unsupported, "is unknown");
  EXPECT_EQ(stored_files(), before);
  future.refresh();
  EXPECT_EQ(lines_of(future), (Lines{"1 7", "2 7"}));
}

TEST_P(Changes, UpsertLeavesOneRowForEachKeyThatItIsGiven) {
  create("id long, v string");
  append(R"([[0, "a"], [1, "a"], [2, "a"], [2, "b"], [null, "n"]])");
  const WriteResult result =
      table().upsert(rows_of("v string, id int", R"([["x", 2], ["y", 7], ["z", 0]])"), {"id"});
  EXPECT_EQ(result.updated, 2);
  EXPECT_EQ(result.deleted, 1);
  EXPECT_EQ(result.inserted, 1);
  EXPECT_EQ(lines(), (Lines{"0 z", "1 a", "2 x", "7 y", "null n"}));
}

using Upsert = ChangingTable;

TEST_F(Upsert, TakesCompoundNestedAndIdentifierKeys) {
  Schema schema =
      Schema::parse("a string not null, s struct<b: string not null, c: int> not null, v int");
  catalog_.create_table("db.t", schema);
  append(R"([["x", ["yz", 0], 1], ["xy", ["z", 0], 2]])");
  const ScanOptions values{.columns = {"v"}};
  EXPECT_EQ(
      table().upsert(rows(R"([["xy", ["z", 1], 3], ["x", ["z", 1], 4]])"), {"a", "s.b"}).updated,
      1);
  EXPECT_EQ(sorted_lines_of(table(), values), (Lines{"1", "3", "4"}));

  EXPECT_FAILS(table().upsert(rows("[]")), Invalid, "no identifier fields");
  schema = table().schema();
  schema.identifier_field_ids = {1};
  change_metadata({update::AddSchema{schema}, update::SetCurrentSchema()});
  EXPECT_EQ(table().upsert(rows(R"([["x", ["", 1], 5]])")).updated, 1);
  EXPECT_EQ(sorted_lines_of(table(), values), (Lines{"3", "5"}));
}

TEST_F(Upsert, RefusesDoubtfulRows) {
  create("id int, name string, x double", {});
  EXPECT_FAILS(table().upsert(rows(R"([[1, "a", 0], [1, "b", 0]])"), {"id"}), Invalid,
               "(id = 1) is given twice");
  EXPECT_FAILS(table().upsert(rows(R"([[1, "a", 0], [2, "a", 0]])"), {"name"}), Invalid,
               "given twice");
  EXPECT_FAILS(table().upsert(rows(R"([[null, "a", 0]])"), {"id"}), Invalid, "given NULL");
  EXPECT_FAILS(table().upsert(rows(R"([[1, "a", 0]])"), {"x"}), Invalid, "cannot be part of a key");
  EXPECT_FAILS(table().upsert(rows_of("id int, x double", "[[1, 0]]"), {"id"}), Invalid,
               "'name' was not given");
  EXPECT_THAT(table().snapshots(), IsEmpty());
}

TEST_F(Upsert, ResetsNoFieldThatWasLeftOutAtAnyDepth) {
  const auto expect_refused = [&](std::string_view shape, std::string_view name) {
    const auto columns = [&](std::string_view members) {
      return "id int, c " + std::vformat(shape, std::make_format_args(members));
    };
    create(columns("struct<a: int, b: int>"), {});
    EXPECT_FAILS(table().upsert(rows_of(columns("struct<a: int>"), "[[1, null]]"), {"id"}), Invalid,
                 std::format("'{}' was not given", name));
    EXPECT_EQ(table().upsert(rows("[[1, null]]"), {"id"}).inserted, 1);
    catalog_.drop_table("db.t");
  };
  expect_refused("{}", "c.b");
  expect_refused("list<{}>", "c.element.b");
  expect_refused("map<int, struct<s: {}>>", "c.value.s.b");
}

TEST_F(Upsert, OpensOnlyFilesInTheRangeOfItsKeys) {
  create("id int", {});
  append("[[1000]]");
  std::filesystem::remove(local_path(live_files(table()).at(0).path));
  append("[[0], [99]]");
  std::string json = "[0]";
  for (int id = 1; id < 100; ++id) json += std::format(",[{}]", id);
  EXPECT_EQ(table().upsert(rows("[" + json + "]"), {"id"}).updated, 2);
}

}  // namespace
}  // namespace serac::test
