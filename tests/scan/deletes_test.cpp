#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "scan/hand_made_table.h"
#include "scan/position_deletes.h"
#include "support/deletion_vectors.h"
#include "support/errors.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

TEST(PositionDeletes, OneFileIsReadOnceForAllItsDataFiles) {
  HandMadeTable table("id int");
  const DataFile a = table.file("[[1], [2], [3]]");
  const DataFile b = table.file("[[4], [5], [6]]");
  const DataFile deletes =
      table.position_deletes({{a.path, 0}, {a.path, 2}, {b.path, 1}, {b.path, 99}});
  table.commit({a, b, deletes});
  table.commit({table.position_deletes({{b.path, 1}, {b.path, 2}})});
  const ScanSource source = table.source();
  EXPECT_THAT(read_splits(source, {.columns = table.fields({"id", "_pos"})}),
              ElementsAre("2 1", "4 0"));
  EXPECT_EQ(source.counters->delete_files, 2);

  std::vector<std::pair<std::string, int64_t>> listed;
  read_position_deletes(table.state().context, deletes, [&](std::string_view path, auto positions) {
    for (const int64_t position : positions) listed.emplace_back(path, position);
  });
  EXPECT_THAT(listed,
              ElementsAre(Pair(a.path, 0), Pair(a.path, 2), Pair(b.path, 1), Pair(b.path, 99)));
}

TEST(PositionDeletes, DamageIsAnErrorThatNamesTheDeleteFile) {
  HandMadeTable table("id int");
  const DataFile data = table.file("[[1]]");
  const DataFile deletes = table.position_deletes({{data.path, -1}});
  table.commit({data, deletes});
  EXPECT_FAILS(table.read(), Corrupt,
               "delete file '" + deletes.path + "': it holds a NULL or a negative");
  std::filesystem::resize_file(deletes.path, deletes.file_size - 1);
  EXPECT_FAILS(table.read(), Corrupt, deletes.path);
}

TEST(DeletionVectors, ApplyToTheirFileAlone) {
  HandMadeTable table("id int", {.properties = {{"format-version", "3"}}});
  const DataFile data =
      table.file(*batch_of_json(table.fields(), "[[1], [2], [3], [4]]"), {.group_rows = 2});
  table.commit({data, table.file("[[5], [6], [7]]")});
  table.commit({write_deletion_vector(table.new_path(), data.path, {0, 2})});
  EXPECT_THAT(table.read(), ElementsAre("2", "4", "5", "6", "7"));
  EXPECT_THAT(table.read("id between 3 and 5"), ElementsAre("4", "5"));
}

class EqualityDeleting : public testing::Test {
 protected:
  DataFile delete_keys(const std::string& json) {
    return table.equality_deletes(table.fields({"k"}), {2}, json);
  }

  HandMadeTable table{"id int, k string"};
};

TEST_F(EqualityDeleting, OnlyNullMatchesNull) {
  table.commit({table.file(R"([[1, "a"], [2, null], [3, ""]])")});
  table.commit({delete_keys(R"([["a"]])")});
  EXPECT_THAT(table.read("", {"id"}), ElementsAre("2", "3"));
  table.commit({delete_keys("[[null]]")});
  EXPECT_THAT(table.read("", {"id"}), ElementsAre("3"));
}

TEST_F(EqualityDeleting, SparesRowsOfItsOwnCommitAndLaterOnes) {
  table.commit({table.file(R"([[1, "a"], [2, "b"]])")});
  table.commit({table.file(R"([[3, "a"], [4, "b"]])"), delete_keys(R"([["a"], ["b"]])")});
  table.commit({table.file(R"([[5, "b"]])"), delete_keys(R"([["b"]])")});
  const ScanSource source = table.source();
  EXPECT_THAT(read_splits(source, {.columns = table.fields({"id"})}), ElementsAre("3", "5"));
  EXPECT_EQ(source.counters->delete_files, 2);
}

TEST_F(EqualityDeleting, ALaterScanSparesTheKeyAndGivesTheSameRows) {
  constexpr int kRows = 10'003;
  const auto json_of = [](int step, const auto& row) {
    std::string json;
    for (int id = 0; id < kRows; id += step) json += (id == 0 ? "[" : ",") + row(id);
    return json + "]";
  };
  const auto key = [](int id) { return std::format(R"(["key {}"])", id); };
  const auto row = [](int id) { return std::format(R"([{0}, "key {0}"])", id); };
  const auto ids = [](int from, int step, int other_step) {
    std::vector<std::string> left;
    for (int id = from; id < kRows; ++id) {
      if (id % step != 0 && id % other_step != 0) left.push_back(std::to_string(id));
    }
    return left;
  };
  const auto pages_to_read_ids = [&] {
    const ScanSource source = table.source();
    EXPECT_EQ(read_splits(source, {.columns = table.fields({"id"})}), ids(0, 3, 3));
    return source.counters->pages.read.load();
  };
  table.commit({table.file(*batch_of_json(table.fields(), json_of(1, row)),
                           {.dictionary_bytes = 0, .page_rows = 1000})});
  table.commit({delete_keys(json_of(3, key))});

  // What a filter dropped must not pass for deleted afterwards, nor for live.
  EXPECT_EQ(table.read("id >= 500", {"id"}), ids(500, 3, 3));
  EXPECT_EQ(table.read("id >= 9900", {"id"}), ids(9900, 3, 3));
  EXPECT_GT(pages_to_read_ids(), 11);
  EXPECT_EQ(pages_to_read_ids(), 11);
  EXPECT_THAT(table.read("id in (9, 10)"), ElementsAre(R"(10 "key 10")"));

  table.commit({delete_keys(json_of(7, key))});
  EXPECT_EQ(table.read("", {"id"}), ids(0, 3, 7));
}

TEST_F(EqualityDeleting, AppliesAfterItsColumnIsDropped) {
  table.commit({table.file(R"([[1, "a"], [2, "b"]])")});
  table.commit({delete_keys(R"([["a"]])")});
  table.change_schema([](std::vector<Field>& fields) { fields[1].id = 3; });
  EXPECT_THAT(table.read(), ElementsAre("2 null"));
}

TEST_F(EqualityDeleting, MatchesAllOfItsKeyAndNoOtherColumn) {
  table.commit({table.file(R"([[1, "a"], [1, "b"], [2, "a"], [3, "c"]])")});
  table.commit({table.equality_deletes(table.fields(), {2, 1}, R"([[1, "a"]])"),
                table.equality_deletes(table.fields(), {1}, R"([[3, "other"]])")});
  EXPECT_THAT(table.read(), ElementsAre(R"(1 "b")", R"(2 "a")"));
}

TEST_F(EqualityDeleting, MatchesTheNullsOfAColumnThatOldFilesLack) {
  table.commit({table.file(*batch_of_json(table.fields({"id"}), "[[1]]"))});
  table.commit({delete_keys("[[null]]")});
  EXPECT_THAT(table.read(), IsEmpty());
}

TEST_F(EqualityDeleting, RefusesAFileThatLacksItsKey) {
  table.commit({table.file("[[1, null]]")});
  const DataFile deletes = table.equality_deletes(table.fields({"id"}), {2}, "[[1]]");
  table.commit({deletes});
  EXPECT_FAILS(table.read(), Corrupt, deletes.path + "': it lacks the required field 'k'");
}

TEST(EqualityKeys, DoNotRunIntoEachOther) {
  HandMadeTable table("a string, b string");
  table.commit({table.file(R"([["xv", "y"], ["x", "vy"]])")});
  table.commit({table.equality_deletes(table.fields(), {1, 2}, R"([["x", "vy"]])")});
  EXPECT_THAT(table.read(), ElementsAre(R"("xv" "y")"));
}

TEST(EqualityKeys, MayBeNestedAndPromoted) {
  HandMadeTable table("id int, s struct<k: int, d: decimal(9,2)>");
  table.commit(
      {table.file(R"([[1, [-5, "1.00"]], [2, [-5, "2.00"]], [3, null], [4, [6, "1.00"]]])")});
  table.commit(
      {table.equality_deletes(table.fields({"s"}), {3, 4}, R"([[[-5, "1.00"]], [[null, null]]])")});
  const std::vector<Field> promoted =
      numbered_fields("id int, s struct<k: long, d: decimal(30,2)>");
  table.commit({table.equality_deletes({promoted[1]}, {3, 4}, R"([[[6, "1.00"]]])")});
  table.change_schema([&](std::vector<Field>& fields) { fields = promoted; });
  EXPECT_THAT(table.read(), ElementsAre("2 {-5 2.00}"));
}

TEST(EqualityKeys, StayInTheirPartitionEvenWithoutMemoryToSpare) {
  HandMadeTable table("p int, k int", {.partition_by = "p"});
  for (int round = 0; round < 2; ++round) {
    table.commit({table.file("[[1, 1], [1, 2]]", {int64_t{1}}),
                  table.file("[[2, 1], [2, 2]]", {int64_t{2}})});
  }
  table.commit({table.equality_deletes(table.fields({"k"}), {2}, "[[1]]", {int64_t{1}}),
                table.equality_deletes(table.fields({"k"}), {2}, "[[2]]", {int64_t{2}})});
  MemoryBudget& budget = table.state().context.runtime->memory;
  Reservation others(budget);
  for (const int64_t delete_files_read : {2, 4}) {
    const ScanSource source = table.source();
    EXPECT_THAT(read_splits(source, {.columns = table.fields()}),
                ElementsAre("1 2", "2 1", "1 2", "2 1"));
    EXPECT_EQ(source.counters->delete_files, delete_files_read);
    others.resize(budget.limit() + 1);
  }
}

}  // namespace
}  // namespace serac::test
