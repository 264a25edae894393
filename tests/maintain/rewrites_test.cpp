#include <algorithm>
#include <format>
#include <functional>

#include "serac/alteration.h"
#include "serac/health.h"
#include "serac/maintenance.h"
#include "support/changing_table.h"
#include "support/interrupted_catalog.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

const Properties kAll{{"rewrite-all", "true"}};

class Compaction : public EachFlavour {
 protected:
  /// Five files in partition a, and two in b.
  void SetUp() override {
    create("id int, part string, note string", {.partition_by = "part"});
    for (int id = 1; id <= 5; ++id) {
      append(std::format(R"([[{0}, "a", "n"], [{0}0, "a", null], [7, "a", "twin"]])", id));
    }
    append(R"([[6, "b", "n"], [60, "b", "n"]])");
    append(R"([[8, "b", "n"]])");
  }

  RewriteResult compact(const RewriteOptions& options = {}) const {
    Table handle = table();
    return rewrite_data_files(handle, options);
  }
  /// Lets `rival` commit between the rewrite and its commit. Returns the rows as it left them.
  Lines compact_beside(const std::function<void(Table)>& rival, const RewriteOptions& options) {
    Lines expected;
    const auto catalog = std::make_shared<InterruptedCatalog>(warehouse_.catalog);
    catalog->before_commit = [&] {
      rival(table());
      expected = with_lineage();
    };
    Table handle = Internals::catalog(catalog).load_table("db.t");
    result_ = rewrite_data_files(handle, options);
    return expected;
  }
  Lines with_lineage() const {
    return sorted_lines_of(
        table(), {.columns = {"id", "part", "note", "_row_id", "_last_updated_sequence_number"}});
  }
  size_t orphans() const {
    Table handle = table();
    return remove_orphan_files(handle, {.older_than_ms = INT64_MAX, .dry_run = true}).size();
  }

  RewriteResult result_;
};
FOR_EACH_FLAVOUR(Compaction);

TEST_P(Compaction, JoinsOnlyPartitionsWithEnoughSmallFiles) {
  const Lines before = with_lineage();
  const RewriteResult result = compact();
  EXPECT_EQ(result.rewritten_files, 5);
  EXPECT_EQ(result.added_files, 1);
  EXPECT_THAT(live_files(table()), SizeIs(3));
  EXPECT_EQ(summary_of(table(), "operation"), "replace");
  EXPECT_EQ(with_lineage(), before);
  EXPECT_THAT(lines_of(table(), {.filter = "part = 'a' and id < 6", .columns = {"id"}}),
              ElementsAre("1", "2", "3", "4", "5"));

  const std::string version = table().metadata_location();
  EXPECT_EQ(compact().rewritten_files, 0);
  EXPECT_EQ(table().metadata_location(), version);
}

TEST_P(Compaction, RewritesWholeFilesThatMayPassTheFilter) {
  if (GetParam().version > 1) table().delete_keys(rows_of("id int", "[[60]]"));
  const Lines before = with_lineage();
  EXPECT_EQ(compact({.filter = "part = 'b' and id = 6", .options = kAll}).rewritten_files, 1);
  EXPECT_EQ(with_lineage(), before);
}

TEST_P(Compaction, AppliesDeletesAndDropsTheirFiles) {
  if (GetParam().version == 1) GTEST_SKIP() << "version 1 has no delete files";
  table().delete_where("id = 10 or id = 60");
  table().delete_keys(rows_of("id int", "[[2], [8]]"));
  const Lines before = with_lineage();
  compact({.filter = "part = 'a'"});
  EXPECT_THAT(live_files(table(), FileContent::EqualityDeletes), SizeIs(1));
  EXPECT_EQ(with_lineage(), before);
  EXPECT_EQ(compact({.options = {{"delete-file-threshold", "1"}}}).removed_delete_files,
            GetParam().merges_on_read ? 2 : 1);
  EXPECT_EQ(summary_of(table(), "total-delete-files"), "0");
  EXPECT_EQ(with_lineage(), before);
}

TEST_P(Compaction, TakesFilesWithManyDeletedRows) {
  if (!GetParam().merges_on_read) GTEST_SKIP() << "needs position deletes";
  table().delete_where("id = 60");
  const std::string b = "part = 'b'";
  EXPECT_EQ(compact({.filter = b, .options = {{"delete-ratio-threshold", "0.6"}}}).added_files, 0);
  EXPECT_EQ(compact({.filter = b}).rewritten_files, 2);
}

TEST_P(Compaction, MovesOldFilesToTheCurrentSpec) {
  table().alter({AddPartitionField{"truncate(50, id)"}});
  const Lines before = with_lineage();
  EXPECT_EQ(compact().rewritten_files, 7);
  for (const DataFile& file : live_files(table())) EXPECT_EQ(file.spec_id, 1);
  EXPECT_THAT(live_files(table()), SizeIs(4));
  EXPECT_EQ(with_lineage(), before);
  EXPECT_THAT(verify(table(), {.deep = true}).problems, IsEmpty());
}

TEST_P(Compaction, ChangesFormatOnce) {
  const Lines before = with_lineage();
  const RewriteOptions to_orc{.filter = "part = 'b'", .options = {{"write-format", "orc"}}};
  EXPECT_EQ(compact(to_orc).rewritten_files, 2);
  EXPECT_EQ(compact(to_orc).rewritten_files, 0);
  EXPECT_EQ(std::ranges::count(live_files(table()), FileFormat::Orc, &DataFile::format), 1);
  EXPECT_EQ(with_lineage(), before);
}

TEST_P(Compaction, CommitsInPartsIfAsked) {
  const size_t snapshots = table().snapshots().size();
  compact({.options = {{"rewrite-all", "true"}, {"partial-progress.enabled", "true"}}});
  EXPECT_EQ(table().snapshots().size(), snapshots + 2);
  EXPECT_EQ(compact({.options = {{"rewrite-all", "true"},
                                 {"max-files-to-rewrite", "1"},
                                 {"rewrite-job-order", "bytes-asc"}}})
                .rewritten_files,
            1);
  EXPECT_EQ(summary_of(table(), "deleted-records"), "3");
}

TEST_P(Compaction, CommitsInPartsAfterAnUpgrade) {
  const Lines before = lines();
  table().update_properties({{"format-version", "3"}});
  const RewriteResult result =
      compact({.options = {{"rewrite-all", "true"}, {"partial-progress.enabled", "true"}}});
  EXPECT_EQ(result.rewritten_files, 7);
  EXPECT_EQ(lines(), before);
  Lines row_ids = sorted_lines_of(table(), {.columns = {"_row_id"}});
  EXPECT_EQ(std::ranges::adjacent_find(row_ids), row_ids.end());
}

TEST_P(Compaction, ZOrderedFilesClaimNoSortOrder) {
  table().alter({SetSortOrder{"id"}});
  const Lines before = with_lineage();
  compact({.sort_by = "zorder(id, note)", .options = kAll});
  for (const DataFile& file : live_files(table())) EXPECT_EQ(file.sort_order_id.value_or(0), 0);
  EXPECT_EQ(with_lineage(), before);
}

TEST_P(Compaction, LaterEqualityDeletesApplyToTheCopies) {
  if (GetParam().version == 1) GTEST_SKIP() << "version 1 has no delete files";
  const auto rival = [](Table table) { table.delete_keys(rows_of("id int", "[[7], [6]]")); };
  const Lines expected = compact_beside(rival, {.options = kAll});
  EXPECT_EQ(with_lineage(), expected);
  EXPECT_THAT(expected, SizeIs(12));
  EXPECT_EQ(summary_of(table(), "added-records"), "18");
}

TEST_P(Compaction, CarriesOverPositionDeletes) {
  if (!GetParam().merges_on_read) GTEST_SKIP() << "needs position deletes";
  table().delete_where("id = 1");
  const auto rival = [](Table table) {
    table.update_where("id = 20 or id = 6", {{"note", "'new'"}});
    table.delete_where("id = 7 or id = 3");
  };
  const Lines expected = compact_beside(rival, {.sort_by = "id desc", .options = kAll});
  EXPECT_EQ(with_lineage(), expected);
  EXPECT_EQ(result_.rewritten_files, 7);
  // Had it started again, its files would lack the deleted rows.
  EXPECT_EQ(summary_of(table(), "added-records"), "17");
  EXPECT_EQ(summary_of(table(), "total-position-deletes"), "8");
  EXPECT_EQ(orphans(), 0U);
}

TEST_P(Compaction, CarriesOverPositionDeletesByCountingAcrossManyFiles) {
  if (!GetParam().merges_on_read) GTEST_SKIP() << "needs position deletes";
  table().update_properties({{"write.parquet.row-group-size-bytes", "30000"}});
  for (const int first : {100, 40'100}) {
    std::string json;
    for (int id = first; id < first + 40'000; ++id) {
      json += std::format(R"({}[{}, "a", "{}"])", json.empty() ? "[" : ",", id, id * 7 % 10);
    }
    append(json + "]");
  }
  table().delete_where("note in ('1', '2', '3', '4', '5') or id = 1");
  const auto rival = [](Table table) {
    table.delete_where("id = 7 or id = 100 or id = 80097");
    table.delete_where("note = '8'");
  };
  Properties options = kAll;
  options["target-file-size-bytes"] = "20000";
  const Lines expected = compact_beside(rival, {.options = options});
  EXPECT_EQ(with_lineage(), expected);
  EXPECT_GT(result_.added_files, 3);
  EXPECT_EQ(summary_of(table(), "total-position-deletes"), "8007");
}

TEST_P(Compaction, StartsAgainOrSkipsAGroupThatLostAFile) {
  const auto rival = [](Table table) { table.delete_where("id = 8"); };
  Lines expected = compact_beside(rival, {.options = kAll});
  EXPECT_EQ(with_lineage(), expected);
  EXPECT_EQ(result_.rewritten_files, 6);

  const Properties in_parts{{"rewrite-all", "true"},
                            {"partial-progress.enabled", "true"},
                            {"partial-progress.max-commits", "1"}};
  expected =
      compact_beside([](Table table) { table.delete_where("part = 'b'"); }, {.options = in_parts});
  EXPECT_EQ(with_lineage(), expected);
  EXPECT_EQ(result_.rewritten_files, 1);
  EXPECT_EQ(result_.failed_files, 1);
  EXPECT_EQ(orphans(), 0U);
}

TEST_P(Compaction, DoesNotLoseRowsThatARollbackRevives) {
  const int64_t whole = table().current_snapshot()->id;
  const Lines before = with_lineage();
  table().delete_where("id = 10");
  compact_beside([&](Table table) { table.roll_back_to(whole); }, {.options = kAll});
  EXPECT_EQ(with_lineage(), before);
}

TEST_P(Compaction, RefusesBadOptions) {
  EXPECT_FAILS(compact({.options = {{"rewrite_all", "true"}}}), Invalid, "no option 'rewrite_all'");
  EXPECT_FAILS(compact({.options = {{"min-file-size-bytes", "1TB"}}}), Invalid, "must lie between");
  EXPECT_FAILS(compact({.options = {{"compression-codec", "rar"}}}), Invalid, "not 'rar'");
  EXPECT_FAILS(compact({.sort_by = "zorder(id, note), part"}), Invalid, "cannot be combined");
  Transaction transaction = catalog_.begin();
  Table staged = transaction.load_table("db.t");
  EXPECT_FAILS(rewrite_data_files(staged), Unsupported, "transaction");
}

TEST_P(Compaction, RegroupsManifestsByPartition) {
  const Lines before = with_lineage();
  Table handle = table();
  handle.update_properties({{"commit.manifest.target-size-bytes", "1"}});
  EXPECT_EQ(rewrite_manifests(handle).rewritten_files, 0);
  handle.update_properties({}, {"commit.manifest.target-size-bytes"});
  const RewriteResult result = rewrite_manifests(handle, {.sort_by = {"part"}});
  EXPECT_EQ(result.rewritten_files, 7);
  EXPECT_EQ(result.added_files, 1);
  EXPECT_EQ(with_lineage(), before);
  EXPECT_EQ(rewrite_manifests(handle).rewritten_files, 0);
  EXPECT_FAILS(rewrite_manifests(handle, {.sort_by = {"id"}}), Invalid, "no field 'id'");
}

using PositionDeletes = ChangingTable;

TEST_F(PositionDeletes, AreJoinedAndBecomeVectors) {
  Properties properties = Flavour{2, true}.properties();
  properties["write.delete.granularity"] = "partition";
  create("id int", {.properties = properties});
  append("[[1], [2], [3], [4], [5]]");
  append("[[6], [7], [8], [9]]");
  for (const int id : {1, 2, 3, 6, 7}) table().delete_where(std::format("id = {}", id));
  Table handle = table();
  RewriteResult result = rewrite_position_delete_files(handle);
  EXPECT_EQ(result.rewritten_files, 5);
  EXPECT_EQ(result.added_files, 1);
  EXPECT_EQ(rewrite_position_delete_files(handle).rewritten_files, 0);
  EXPECT_THAT(lines(), ElementsAre("4", "5", "8", "9"));

  handle.update_properties({{"format-version", "3"}});
  result = rewrite_position_delete_files(handle);
  EXPECT_EQ(result.added_files, 2);
  for (const DataFile& file : live_files(handle, FileContent::PositionDeletes)) {
    EXPECT_TRUE(file.is_deletion_vector());
  }
  EXPECT_THAT(lines(), ElementsAre("4", "5", "8", "9"));
}

/// A grid of 256 by 256, whose sides have very different ranges, in a budget that makes it spill.
TEST(ZOrder, ServesEachColumnAlike) {
  Warehouse warehouse(Properties{{"serac.memory-limit", "2MiB"}});
  warehouse.create("t", "x long, y string", {.sort_by = "zorder(x, y)"});
  Table table = Internals::catalog(warehouse.catalog).load_table("db.t");
  EXPECT_EQ(table.sorted_by(), "zorder(x, y)");
  std::string json = "[[null, null]";
  for (int64_t i = 0; i < 65'536; ++i) {
    json += std::format(R"(,[{}, "https://example.com/{:03}"])", (i % 256) << 40, i / 256);
  }
  table.update_properties({{"write.target-file-size-bytes", "64000"},
                           {"write.parquet.row-group-limit", "1024"},
                           {"write.parquet.compression-codec", "uncompressed"},
                           {"write.parquet.dict-encoding-enabled.column.y", "false"},
                           {"write.metadata.metrics.default", "full"}});
  table.append(rows_of("x long, y string", json + ']'));
  const size_t files = table.scan().files().size();
  ASSERT_GE(files, 25U);
  for (const std::string filter : {"x = 109951162777600", "y = 'https://example.com/100'"}) {
    EXPECT_EQ(table.scan({.filter = filter}).count(), 256);
    EXPECT_LE(table.scan({.filter = filter}).files().size(), files / 2) << filter;
  }
  EXPECT_EQ(table.scan().count(), 65'537);
  EXPECT_FAILS(table.alter({DropColumn{"y"}}), Invalid, "sorted by it");
  table.alter({RenameColumn{"y", "url"}});
  EXPECT_EQ(table.sorted_by(), "zorder(x, url)");
  table.alter({SetSortOrder{"x"}});
  EXPECT_EQ(table.sorted_by(), "x");
}

}  // namespace
}  // namespace serac::test
