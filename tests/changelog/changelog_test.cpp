#include <gmock/gmock.h>

#include <filesystem>
#include <stop_token>

#include "changelog/edited_table.h"
#include "changelog/manifest_diff.h"
#include "support/errors.h"
#include "table/internals.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kColumns = "id long, name string";

void remove_file(const std::string& path) {
  ASSERT_TRUE(std::filesystem::remove(path.substr(std::string("file://").size())));
}

class EachVersion : public testing::TestWithParam<int> {
 protected:
  EditedTable t{kColumns, of_version(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(Changelog, EachVersion, testing::Values(2, 3));

TEST_P(EachVersion, ListsAppendsInOrderBetweenTheBounds) {
  EXPECT_THAT(t.changes(), IsEmpty());
  const int64_t first = t.append(R"([[1, "a"], [2, null]])");
  const int64_t second = t.append(R"([[3, "c"]])");
  const int64_t third = t.append(R"([[4, "d"]])");
  EXPECT_THAT(t.changes({.until = second}),
              ElementsAre(R"(1 "a" "INSERT" 0)", R"(2 null "INSERT" 0)", R"(3 "c" "INSERT" 1)"));
  EXPECT_THAT(t.changes({.after = first, .until = second}), ElementsAre(R"(3 "c" "INSERT" 0)"));
  EXPECT_THAT(t.changes({.after = third}), IsEmpty());
}

TEST_P(EachVersion, GivesOnlyNewlyDeletedPositions) {
  const int64_t start = t.append(R"([[1, "a"], [2, "b"], [3, "c"], [4, "d"]])");
  const DataFile file = t.tasks()[0].file;
  const DataFile first = t.position_deletes(file, {1});
  t.commit({.added = {first}, .thinned = {file}});
  t.commit({.added = {t.position_deletes(file, {1, 3})}, .removed = {first}, .thinned = {file}});
  t.commit({.removed = {file}});
  EXPECT_THAT(t.changes({.after = start}),
              ElementsAre(R"(2 "b" "DELETE" 0)", R"(4 "d" "DELETE" 1)", R"(1 "a" "DELETE" 2)",
                          R"(3 "c" "DELETE" 2)"));
}

TEST_P(EachVersion, GivesOnlyLiveRowsThatEqualityDeletesHit) {
  const int64_t start = t.append(R"([[1, "a"], [null, "n"], [2, "b"], [2, "twin"]])");
  t.commit({.added = t.equality_deletes(R"([[1, null], [9, null]])")});
  SnapshotEdit upsert{.added = t.equality_deletes(R"([[1, null], [2, null], [null, null]])")};
  upsert.added.push_back(t.files(R"([[2, "new"]])")[0]);
  t.commit(upsert);
  EXPECT_THAT(t.changes({.after = start}),
              ElementsAre(R"(1 "a" "DELETE" 0)", R"(null "n" "DELETE" 1)", R"(2 "b" "DELETE" 1)",
                          R"(2 "twin" "DELETE" 1)", R"(2 "new" "INSERT" 1)"));
}

TEST_P(EachVersion, LeavesOutRowsThatTheirOwnSnapshotDeletes) {
  const DataFile file = t.files(R"([[1, "old"], [1, "new"]])")[0];
  t.commit({.added = {file, t.position_deletes(file, {0})}});
  EXPECT_THAT(t.changes(), ElementsAre(R"(1 "new" "INSERT" 0)"));
}

TEST_P(EachVersion, InsertsRowsWhoseDeleteFileIsRemoved) {
  t.append(R"([[1, "a"], [2, "b"]])");
  const DataFile deletes = t.position_deletes(t.tasks()[0].file, {0});
  const int64_t start = t.commit({.added = {deletes}});
  t.commit({.removed = {deletes}});
  EXPECT_THAT(t.changes({.after = start}), ElementsAre(R"(1 "a" "INSERT" 0)"));
}

TEST_P(EachVersion, NeitherReadsNorCountsACompaction) {
  const int64_t start = t.append(R"([[1, "a"]])");
  const DataFile old = t.tasks()[0].file;
  t.rewrite(R"([[1, "a"]])", "replace");
  t.append(R"([[2, "b"]])");
  remove_file(old.path);
  EXPECT_THAT(t.changes({.after = start}), ElementsAre(R"(2 "b" "INSERT" 0)"));
}

TEST_P(EachVersion, DoesNotReadManifestsThatAnAppendOnlyMerged) {
  t.table.update_properties({{"commit.manifest.min-count-to-merge", "3"}});
  t.append(R"([[1, "a"]])");
  const int64_t start = t.append(R"([[2, "b"]])");
  const auto manifests = [&] {
    const TableState now = t.state();
    return *read_manifest_list(now.context, *now.metadata, now.metadata->find_ref("main"));
  };
  const ManifestList parts = manifests();
  t.append(R"([[3, "c"]])");
  ASSERT_EQ(manifests().back().files.existing, 2);
  for (const ManifestFile& manifest : {parts[0], parts[1], manifests().back()}) {
    remove_file(manifest.path);
  }
  EXPECT_THAT(t.changes({.after = start}), ElementsAre(R"(3 "c" "INSERT" 0)"));
}

TEST(Changelog, ReadsMergedManifestsWhoseCountsDoNotAddUp) {
  const auto manifest = [](int64_t added, int64_t existing, int64_t deleted = 0) {
    const CountsByStatus counts{added, existing, deleted};
    return ManifestFile{.files = counts, .rows = counts};
  };
  const ManifestFile part = manifest(1, 1);
  const auto left_to_read = [&](const ManifestFile& merged) {
    Difference<const ManifestFile*> manifests{.removed = {&part, &part}, .added = {&merged}};
    drop_merged(manifests);
    return manifests.removed.size() + manifests.added.size();
  };
  EXPECT_EQ(left_to_read(manifest(0, 4)), 0);
  for (const ManifestFile& merged :
       {manifest(0, 3), manifest(0, 5), manifest(1, 4), manifest(0, 4, 1), ManifestFile{}}) {
    EXPECT_EQ(left_to_read(merged), 3);
  }
}

TEST(Changelog, MatchesCarriedOverRowsAsMultisets) {
  EditedTable t(kColumns, of_version(1));
  const int64_t start = t.append(R"([[1, "a"], [1, "a"], [1, "a"], [2, null], [3, ""]])");
  t.rewrite(R"([[3, null], [2, null], [2, null], [1, "a"]])");
  EXPECT_THAT(t.changes({.after = start}),
              ElementsAre(R"(1 "a" "DELETE" 0)", R"(1 "a" "DELETE" 0)", R"(3 "" "DELETE" 0)",
                          R"(3 null "INSERT" 0)", R"(2 null "INSERT" 0)"));
}

TEST(Changelog, TellsApartValuesThatOnlyLookAlike) {
  EditedTable t("d double, a string, b string, l list<list<int>>, s struct<x: int>");
  const int64_t start = t.append(R"([[NaN, "x", "y", [[1], []], null],
      [0.0, "x", "y", null, null], [1, "xy", "", null, null], [2, "", "", [[], [1]], null],
      [3, "", "", [], null], [4, "", "", null, null]])");
  t.rewrite(R"([[NaN, "x", "y", [[1], []], null],
      [-0.0, "x", "y", null, null], [1, "x", "y", null, null], [2, "", "", [[1], []], null],
      [3, "", "", null, null], [4, "", "", null, [null]]])");
  const Lines changes = t.changes({.after = start});
  EXPECT_EQ(changes.size(), 10);
  EXPECT_THAT(changes, testing::Each(testing::Not(testing::HasSubstr("[[1] []] null \"DELETE"))));
}

TEST(Changelog, WithLineageAnEqualRowThatIsWrittenAnewIsAChange) {
  EditedTable t(kColumns, of_version(3));
  const int64_t start = t.append(R"([[1, "a"]])");
  t.rewrite(R"([[1, "a"]])");
  EXPECT_THAT(t.changes({.after = start}),
              ElementsAre(R"(1 "a" "DELETE" 0)", R"(1 "a" "INSERT" 0)"));
  EXPECT_THAT(t.changes({.after = start, .net = true}), IsEmpty());
  EXPECT_THAT(t.changes({.after = start, .pair_updates = true, .key = {"id"}}), IsEmpty());
}

TEST(Changelog, ReadsOnlyFilesThatNewDeletesCanReach) {
  EditedTable t(kColumns, of_version(2, "name"));
  t.append(R"([[1, "a"], [1, "b"]])");
  const int64_t start = t.append(R"([[50, "a"], [60, "a"]])");
  for (const ScanTask& task : t.tasks()) {
    if (task.file.record_count == 1) remove_file(task.file.path);
  }
  t.commit({.added = t.equality_deletes(R"([[60, "a"]])")});
  EXPECT_THAT(t.changes({.after = start}), ElementsAre(R"(60 "a" "DELETE" 0)"));
}

TEST(Changelog, PairsUpdatesByKey) {
  EditedTable t(kColumns);
  const int64_t start = t.append(R"([[1, "a"], [2, "b"], [null, "n"], [4, "d"], [4, "e"]])");
  t.rewrite(R"([[5, "f"], [5, "g"], [2, "B"], [null, "N"], [1, "a"]])");
  EXPECT_THAT(
      t.changes({.after = start, .pair_updates = true, .key = {"ID"}}),
      ElementsAre(R"(4 "d" "DELETE" 0)", R"(4 "e" "DELETE" 0)", R"(2 "b" "UPDATE_BEFORE" 0)",
                  R"(2 "B" "UPDATE_AFTER" 0)", R"(null "n" "UPDATE_BEFORE" 0)",
                  R"(null "N" "UPDATE_AFTER" 0)", R"(5 "f" "INSERT" 0)", R"(5 "g" "INSERT" 0)"));
  t.rewrite(R"([[5, "h"]])");
  EXPECT_FAILS(t.changes({.pair_updates = true, .key = {"id"}}), Invalid,
               "several changed rows have id = 5");
}

TEST(Changelog, PairsUpdatesByNestedIdentifierFields) {
  EditedTable t("k struct<a: int not null, b: int> not null, v int");
  Schema schema = t.table.schema();
  schema.identifier_field_ids = {schema.fields[0].type.fields[0].id};
  Internals::change(t.table, [&](TableTransaction& transaction) {
    transaction.add(metadata_change([&](const TableState&) {
      return std::vector<TableUpdate>{update::AddSchema{schema}, update::SetCurrentSchema{}};
    }));
  });
  const int64_t start = t.append("[[[1, 1], 1]]");
  t.rewrite("[[[1, 2], 1]]");
  EXPECT_THAT(t.changes({.after = start, .pair_updates = true}),
              ElementsAre(R"({1 1} 1 "UPDATE_BEFORE" 0)", R"({1 2} 1 "UPDATE_AFTER" 0)"));
  EXPECT_FAILS(t.changes({.pair_updates = true, .key = {"k"}}), Invalid, "cannot be part of a key");
}

TEST(Changelog, RefusesToPairWithoutAKey) {
  EditedTable t(kColumns);
  t.append(R"([[1, "a"]])");
  const int64_t before_upgrade = t.rewrite(R"([[1, "b"]])");
  EXPECT_FAILS(t.changes({.pair_updates = true}), Invalid, "neither identifier fields nor");
  EXPECT_FAILS(t.changes({.key = {"id"}}), Invalid, "pair_updates");
  EXPECT_THROW(t.changes({.pair_updates = true, .key = {"nope"}}), Error);
  t.table.update_properties({{"format-version", "3"}});
  EXPECT_FAILS(t.changes({.pair_updates = true}), Invalid,
               std::to_string(before_upgrade) + " of db.t changed rows that have no lineage");
}

TEST(Changelog, NetChangesKeepTheSnapshotsOfWhatIsLeft) {
  EditedTable t(kColumns);
  const int64_t start = t.append(R"([[1, "a"], [2, "b"], [3, "c"]])");
  t.rewrite(R"([[1, "x"], [3, "c"], [4, "d"], [5, "e"]])");
  t.rewrite(R"([[1, "y"], [2, "b"], [4, "d"]])");
  EXPECT_THAT(t.changes({.after = start, .net = true}),
              ElementsAre(R"(1 "a" "DELETE" 0)", R"(4 "d" "INSERT" 0)", R"(3 "c" "DELETE" 1)",
                          R"(1 "y" "INSERT" 1)"));
  EXPECT_THAT(t.changes({.after = start, .pair_updates = true, .key = {"id"}, .net = true}),
              ElementsAre(R"(4 "d" "INSERT" 0)", R"(3 "c" "DELETE" 1)",
                          R"(1 "a" "UPDATE_BEFORE" 1)", R"(1 "y" "UPDATE_AFTER" 1)"));
}

TEST(Changelog, NeverLeavesAGap) {
  EditedTable t(kColumns);
  const int64_t first = t.append(R"([[1, "a"]])");
  const int64_t second = t.append(R"([[2, "b"]])");
  const int64_t third = t.append(R"([[3, "c"]])");
  EXPECT_FAILS(t.without_snapshot(first).changes({.after = first}), NotFound, "if it has expired");
  EXPECT_FAILS(t.without_snapshot(first).changes(), NotFound,
               "before snapshot " + std::to_string(second) + " has expired");
  EXPECT_FAILS(t.without_snapshot(second).changes({.after = first}), NotFound, "has expired");
  EXPECT_THAT(
      lines_of(t.without_snapshot(first).changes({.after = second}), t.table.schema().fields),
      ElementsAre(R"(3 "c")"));
  EXPECT_FAILS(t.changes({.after = third, .until = second}), Invalid, "is not an ancestor");
  EXPECT_FAILS(t.table.changes({.until = second, .ref = "main"}), Invalid, "only one of");
  t.table.roll_back_to(first);
  EXPECT_FAILS(t.changes({.after = second}), Invalid, "is not an ancestor");
}

TEST(Changelog, StopsWhenAsked) {
  EditedTable t(kColumns);
  t.append(R"([[1, "a"]])");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THAT([&] { t.changes({.stop = stop.get_token()}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("cancelled")));
}

}  // namespace
}  // namespace serac::test
