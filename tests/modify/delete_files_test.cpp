#include <algorithm>

#include "manifest/deletion_vector.h"
#include "scan/position_deletes.h"
#include "support/changing_table.h"

namespace serac::test {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

class DeleteFiles : public ChangingTable {
 protected:
  void create_with_two_files(int version, Properties properties = {}) {
    properties.merge(Flavour{version, true}.properties());
    create("id int", {.properties = properties});
    append("[[1], [2], [3], [4]]");
    append("[[5], [6], [7], [8]]");
  }
  std::vector<DataFile> deletes() const {
    return live_files(table(), FileContent::PositionDeletes);
  }
};

TEST_F(DeleteFiles, PositionDeletesOfOneFileAreMerged) {
  create_with_two_files(2, {{"write.metadata.metrics.default", "none"}});
  table().delete_where("id in (3, 5)");
  table().delete_where("id = 1");
  EXPECT_EQ(lines(), (Lines{"2", "4", "6", "7", "8"}));
  EXPECT_EQ(summary_of(table(), "total-position-deletes"), "3");
  ASSERT_THAT(deletes(), SizeIs(2));
  for (const DataFile& file : deletes()) {
    const ColumnMetrics* paths = file.find_metrics(kDeleteFilePathId);
    ASSERT_NE(paths, nullptr);
    EXPECT_EQ(paths->lower, file.referenced_data_file.value());
    EXPECT_EQ(paths->upper, paths->lower);
    EXPECT_EQ(file.sort_order_id, std::nullopt);
  }
}

TEST_F(DeleteFiles, PartitionGranularityWritesOneSortedFile) {
  create_with_two_files(2, {{"write.delete.granularity", "partition"}});
  table().delete_where("id in (8, 3, 5, 1)");
  std::vector<std::pair<std::string, int64_t>> rows;
  read_position_deletes(warehouse_.catalog->context(), deletes().at(0),
                        [&](std::string_view path, std::span<const int64_t> positions) {
                          for (const int64_t position : positions)
                            rows.emplace_back(path, position);
                        });
  EXPECT_THAT(rows, SizeIs(4));
  EXPECT_TRUE(std::ranges::is_sorted(rows));

  table().update_properties({{"write.delete.granularity", "file"}});
  table().delete_where("id = 2");
  EXPECT_EQ(summary_of(table(), "total-position-deletes"), "5");
  EXPECT_EQ(lines(), (Lines{"4", "6", "7"}));
}

TEST_F(DeleteFiles, VectorsShareARealPuffinFileAndAreMerged) {
  create_with_two_files(3);
  table().delete_where("id in (3, 5)");
  const std::vector<DataFile> vectors = deletes();
  ASSERT_THAT(vectors, SizeIs(2));
  const auto file = local_file_io()->open(vectors[0].path);
  const PuffinFooter footer = read_puffin_footer(*file);
  ASSERT_THAT(footer.blobs, SizeIs(2));
  for (size_t i = 0; i < 2; ++i) {
    const PuffinBlob& blob = footer.blobs[i];
    EXPECT_EQ(vectors[i].file_size, file->size());
    EXPECT_EQ(blob.offset, vectors[i].content_offset);
    EXPECT_EQ(blob.length, vectors[i].content_size);
    EXPECT_EQ(blob.snapshot_id, -1);
    EXPECT_EQ(blob.properties,
              (Properties{{"cardinality", "1"},
                          {"referenced-data-file", vectors[i].referenced_data_file.value()}}));
  }

  table().delete_where("id = 1");
  EXPECT_THAT(deletes(), SizeIs(2));
  EXPECT_EQ(summary_of(table(), "removed-dvs"), "1");
  EXPECT_EQ(lines(), (Lines{"2", "4", "6", "7", "8"}));
}

TEST_F(DeleteFiles, VectorTakesOverPositionDeletesAfterAnUpgrade) {
  create_with_two_files(2, {{"write.delete.granularity", "partition"}});
  table().delete_where("id in (1, 5)");
  table().delete_where("id = 2");
  table().update_properties({{"format-version", "3"}});
  table().delete_where("id = 3");
  EXPECT_EQ(lines(), (Lines{"4", "6", "7", "8"}));
  EXPECT_EQ(summary_of(table(), "added-position-deletes"), "3");
  EXPECT_EQ(summary_of(table(), "removed-position-delete-files"), "1");
}

TEST_F(DeleteFiles, VersionOneCanOnlyLoseWholeFiles) {
  create_with_two_files(1);
  const auto before = stored_files();
  EXPECT_FAILS(table().delete_where("id = 1"), Invalid, "format version 1");
  EXPECT_FAILS(table().update_where("id = 1", {{"id", "9"}}), Invalid, "format version 1");
  EXPECT_FAILS(table().delete_keys(rows("[[1]]")), Invalid, "format version 1");
  EXPECT_EQ(stored_files(), before);
  EXPECT_EQ(table().delete_where("id < 5").deleted, 4);
}

TEST_F(DeleteFiles, BadPropertiesAreRefusedWhenSet) {
  create("id int", {});
  for (const char* key : {"write.delete.mode", "write.update.mode", "write.merge.isolation-level",
                          "write.delete.granularity", "write.delete.target-file-size-bytes"}) {
    EXPECT_FAILS(table().update_properties({{key, "often"}}), Invalid, key);
  }
  EXPECT_FAILS(table().update_properties({{"write.delete.parquet.compression-codec", "zip"}}),
               Invalid, "write.delete.*");
}

TEST_F(DeleteFiles, FailedRewriteLeavesNoFiles) {
  create("id int, v string", {.properties = {{"write.parquet.compression-codec", "none"}}});
  append(R"([[1, "a"], [2, "b"]])");
  append(R"([[3, "damage me"], [4, "damage me"]])");
  const std::string path = local_path(live_files(table()).at(0).path);
  std::string bytes = read_file(path);
  bytes.at(bytes.find("damage me")) = 'D';
  overwrite_file(path, bytes);
  const auto before = stored_files();
  EXPECT_FAILS(table().overwrite(rows(R"([[1, "x"]])"), "id in (1, 3)"), Corrupt, "checksum");
  EXPECT_EQ(stored_files(), before);
}

using Keys = ChangingTable;

TEST_F(Keys, NullEqualsOnlyNull) {
  create("k string, n long", {});
  append(R"([["a", 1], [null, 2], ["b", null], ["c", 0], ["d", 3]])");
  EXPECT_EQ(table().delete_keys(rows_of("k string", R"([["a"]])")), 1);
  table().delete_keys(rows_of("n int", "[[0]]"));
  EXPECT_EQ(lines(), (Lines{"b null", "d 3", "null 2"}));
  append(R"([["e", 0]])");
  table().delete_keys(rows_of("k string", "[[null]]"));
  table().delete_keys(rows_of("n long", "[[null]]"));
  append(R"([["a", null]])");
  EXPECT_EQ(lines(), (Lines{"a null", "d 3", "e 0"}));
  EXPECT_EQ(table().delete_where("true").deleted, 3);
  EXPECT_THAT(live_files(table(), FileContent::EqualityDeletes), IsEmpty());
}

TEST_F(Keys, ApplyWhenTheirColumnIsNotSelectedOrWasDropped) {
  create("id int, s struct<a: int, b: int>", {});
  append("[[1, [1, 1]], [2, [1, 2]], [3, null]]");
  table().delete_keys(rows_of("s struct<b: int>", "[[[2]], [null]]"));
  const DataFile deletes = live_files(table(), FileContent::EqualityDeletes).at(0);
  EXPECT_EQ(deletes.equality_ids, std::vector{4});
  EXPECT_EQ(deletes.find_metrics(4)->nulls, 1);
  EXPECT_EQ(lines_of(table(), {.columns = {"id"}}), Lines{"1"});
  Schema schema = table().schema();
  schema.fields.pop_back();
  change_metadata({update::AddSchema{schema}, update::SetCurrentSchema()});
  EXPECT_EQ(lines(), Lines{"1"});
}

TEST_F(Keys, ArePartitionedOnlyWhereThatMissesNoRow) {
  create("id int, a string, b string", {.partition_by = "a"});
  append(R"([[1, "x", "p"], [1, "y", "p"], [2, "x", "p"], [2, "y", "p"], [3, "x", "p"]])");
  const auto newest = [&] { return live_files(table(), FileContent::EqualityDeletes).at(0); };
  table().delete_keys(rows_of("a string, id int", R"([["x", 1]])"));
  EXPECT_EQ(newest().partition, Partition{"x"});
  table().delete_keys(rows_of("id int", "[[2]]"));
  EXPECT_THAT(newest().partition, IsEmpty());
  EXPECT_EQ(table().partitioned_by(), "a");
  repartition("b");
  table().delete_keys(rows_of("id int, b string", R"([[3, "p"]])"));
  EXPECT_THAT(newest().partition, IsEmpty());
  EXPECT_EQ(lines(), Lines{"1 y p"});
}

TEST_F(Keys, StayDeletedWhenAFilterThatTheyFailRewritesTheirFile) {
  create("id int", {});
  append("[[1], [2], [3], [4]]");
  table().delete_keys(rows("[[1]]"));
  table().delete_where("id = 4");
  EXPECT_EQ(lines(), (Lines{"2", "3"}));
  table().delete_keys(rows("[[2]]"));
  table().update_where("id = 3", {{"id", "5"}});
  EXPECT_EQ(lines(), Lines{"5"});
  EXPECT_THAT(live_files(table()), SizeIs(1));
}

TEST_F(Keys, HaveNoUuidBoundsByWhichJavaWouldSkipThem) {
  create("id uuid, n int", {});
  const auto keys = [](std::string_view json) { return rows_of("id fixed[16], n int", json); };
  table().append(keys(R"([["0123456789abcdef", 1], ["\u00e923456789abcdef", 2]])"));
  table().delete_keys(keys(R"([["0123456789abcdef", 1]])"));
  const DataFile deletes = live_files(table(), FileContent::EqualityDeletes).at(0);
  EXPECT_EQ(deletes.find_metrics(1)->lower, std::nullopt);
  EXPECT_EQ(deletes.find_metrics(1)->upper, std::nullopt);
  EXPECT_EQ(deletes.find_metrics(1)->nulls, 0);
  EXPECT_NE(deletes.find_metrics(2)->lower, std::nullopt);
  EXPECT_EQ(lines_of(table(), {.columns = {"n"}}), Lines{"2"});
}

TEST_F(Keys, MustHaveTypesThatTheSpecificationAllows) {
  create("id int, x double, tags list<int>", {});
  EXPECT_FAILS(table().delete_keys(rows_of("x double", "[[1]]")), Invalid,
               "cannot be part of a key");
  EXPECT_FAILS(table().delete_keys(rows_of("tags list<int>", "[[[1]]]")), Invalid,
               "cannot be part of a key");
  EXPECT_FAILS(table().delete_keys(rows_of("y int", "[[1]]")), Invalid, "no column 'y'");
  EXPECT_EQ(table().delete_keys(rows_of("id int", "[]")), 0);
  EXPECT_THAT(table().snapshots(), IsEmpty());
}

}  // namespace
}  // namespace serac::test
