#include <filesystem>

#include "support/changing_table.h"

namespace serac::test {
namespace {

using testing::IsEmpty;

using Overwrite = EachFlavour;
FOR_EACH_FLAVOUR(Overwrite);

TEST_P(Overwrite, ReplacesWhatPassesTheFilter) {
  create("id int, a string, b string", {.partition_by = "a, b"});
  append(R"([[1, "x", "p"], [2, "x", "q"], [3, "y", "p"], [4, "y", "p"]])");
  WriteResult result = table().overwrite(rows(R"([[5, "x", "p"]])"), "a = 'x'");
  EXPECT_EQ(result.inserted, 1);
  EXPECT_EQ(result.deleted, 2);
  EXPECT_EQ(result.replaced_partitions, (Lines{"a=x/b=p", "a=x/b=q"}));
  EXPECT_EQ(summary_of(table(), "operation"), "overwrite");

  result = table().overwrite(rows(R"([[3, "z", "p"]])"), "id = 3");
  EXPECT_EQ(result.inserted, 1);
  EXPECT_EQ(result.replaced_partitions, Lines{"a=y/b=p"});
  EXPECT_EQ(lines(), (Lines{"3 z p", "4 y p", "5 x p"}));
  EXPECT_EQ(table().overwrite(rows("[]")).deleted, 3);
  EXPECT_THAT(lines(), IsEmpty());
}

TEST_P(Overwrite, RefusesRowsThatFailTheFilter) {
  create("id int");
  append("[[1]]");
  const auto before = stored_files();
  EXPECT_FAILS(table().overwrite(rows("[[1], [null], [7]]"), "id < 5"), Invalid, "2 of them fail");
  EXPECT_EQ(stored_files(), before);
  EXPECT_EQ(lines(), Lines{"1"});
}

TEST_P(Overwrite, ReplacesOnlyPartitionsThatGetRows) {
  create("id int, a string, b int", {.partition_by = "a, truncate(10, b)"});
  append(R"([[1, "x", 1], [2, "x", 11], [3, null, 1], [4, null, 11]])");
  const int64_t before = table().current_snapshot().value().id;
  table().overwrite_partitions(rows("[]"));
  EXPECT_EQ(table().current_snapshot().value().id, before);

  const WriteResult result =
      table().overwrite_partitions(rows(R"([[5, "x", 2], [6, null, 12], [7, "y", 0]])"));
  EXPECT_EQ(result.replaced_partitions, (Lines{"a=null/b_trunc=10", "a=x/b_trunc=0"}));
  EXPECT_EQ(lines_of(table(), {.filter = "id < 5", .columns = {"id"}}), (Lines{"2", "3"}));
  EXPECT_EQ(summary_of(table(), "operation"), "overwrite");
  EXPECT_EQ(summary_of(table(), "replace-partitions"), "true");
}

TEST_P(Overwrite, TakesReplacedPartitionsOutOfOlderFiles) {
  create("id int, day date");
  append(R"([[0, 900]])");
  const std::string ruled_out = live_files(table()).at(0).path;
  append(R"([[1, 0], [2, 40], [3, 41], [4, null]])");
  table().delete_where("id = 3");
  repartition("month(day)");
  append(R"([[5, 42], [6, 1]])");
  std::filesystem::remove(local_path(ruled_out));
  EXPECT_EQ(table().overwrite_partitions(rows("[[7, 45], [8, null]]")).deleted, 3);
  const ScanOptions ids{.filter = "id > 0", .columns = {"id"}};
  EXPECT_EQ(sorted_lines_of(table(), ids), (Lines{"1", "6", "7", "8"}));
}

TEST_P(Overwrite, IsNotPublishedOverDeletesOfRowsThatItCopied) {
  create("id int, part string", {.properties = {{"write.wap.enabled", "true"}}});
  append(R"([[1, "a"], [2, "b"], [3, "b"]])");
  repartition("part");
  table().overwrite_partitions(rows(R"([[4, "a"]])"), {.wap_id = "load"});
  table().delete_where("id = 2");
  EXPECT_FAILS(table().publish("load"), Invalid, "has since changed a partition");
  EXPECT_EQ(lines(), (Lines{"1 a", "3 b"}));
}

using OverwritePartitions = ChangingTable;

TEST_F(OverwritePartitions, DecidesByAnOlderPartitionThatImpliesTheNew) {
  create("id int, a string", {.partition_by = "id, a"});
  append(R"([[1, "x"], [2, "y"], [11, "x"]])");
  repartition("truncate(10, id)");
  for (const DataFile& file : live_files(table())) std::filesystem::remove(local_path(file.path));
  EXPECT_EQ(table().overwrite_partitions(rows(R"([[3, "z"]])")).replaced_partitions,
            (Lines{"id=1/a=x", "id=2/a=y"}));
  repartition("");
  EXPECT_EQ(table().overwrite_partitions(rows(R"([[4, "z"]])")).deleted, 2);
  EXPECT_EQ(lines(), Lines{"4 z"});
}

TEST_F(OverwritePartitions, SearchesAnOlderFileWhoseLowestValueWrapsAround) {
  create("id int", {});
  append("[[-2147483648], [5], [2147483647]]");
  repartition("truncate(100, id)");
  EXPECT_EQ(table().overwrite_partitions(rows("[[6]]")).deleted, 1);
  EXPECT_EQ(lines(), (Lines{"-2147483648", "2147483647", "6"}));
}

TEST_F(OverwritePartitions, InATransactionRemovesItsFilesOnlyOnRollback) {
  create("id int", {});
  append("[[1]]");
  const auto before = stored_files();
  {
    Transaction transaction = catalog_.begin();
    Table staged = transaction.load_table("db.t");
    staged.overwrite_partitions(rows("[[2]]"));
    EXPECT_EQ(lines_of(staged), Lines{"2"});
  }
  EXPECT_EQ(stored_files(), before);

  Transaction transaction = catalog_.begin();
  Table staged = transaction.load_table("db.t");
  staged.overwrite(rows("[[3], [4]]"));
  EXPECT_FAILS(staged.overwrite(rows("[[5]]"), "id = 3"), Invalid, "filter");
  staged.delete_where("id = 4");
  transaction.commit();
  EXPECT_EQ(lines(), Lines{"3"});
  EXPECT_EQ(lines_of(table(), {.snapshot_id = table().current_snapshot().value().parent_id}),
            (Lines{"3", "4"}));
}

}  // namespace
}  // namespace serac::test
