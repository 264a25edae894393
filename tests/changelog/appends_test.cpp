#include <gmock/gmock.h>

#include "changelog/edited_table.h"
#include "support/errors.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Lines read(const Table& table, const ScanOptions& options) {
  const Scan scan = table.scan(options);
  Lines lines = lines_of(scan);
  EXPECT_EQ(scan.count(), lines.size());
  return lines;
}

TEST(Appends, ReadsOnlyWhatAppendsAdded) {
  for (const int version : {1, 2, 3}) {
    TableOptions options = of_version(version, "name");
    options.properties["commit.manifest.min-count-to-merge"] = "2";
    EditedTable t("id long, name string", options);
    const int64_t start = t.append(R"([[1, "a"]])");
    const int64_t second = t.append(R"([[2, "a"], [3, "a"]])");
    t.rewrite(R"([[9, "z"]])");
    const int64_t last = t.append(R"([[4, "b"]])");

    EXPECT_THAT(read(t.table, {.appended_after = start}),
                ElementsAre(R"(2 "a")", R"(3 "a")", R"(4 "b")"));
    EXPECT_THAT(read(t.table, {.columns = {"id"}, .snapshot_id = second, .appended_after = start}),
                ElementsAre("2", "3"));
    EXPECT_THAT(read(t.table, {.filter = "id > 2", .columns = {"id"}, .appended_after = start}),
                ElementsAre("3", "4"));
    EXPECT_THAT(read(t.table, {.columns = {"id"}, .appended_after = start, .limit = 1}),
                ElementsAre("2"));
    EXPECT_THAT(read(t.table, {.appended_after = last}), IsEmpty());
    EXPECT_EQ(t.table.scan({.appended_after = start}).files().size(), 2);
    EXPECT_EQ(t.table.scan({.filter = "name = 'b'", .appended_after = start}).files().size(), 1);
    EXPECT_EQ(t.table.scan({.filter = "id < 4", .appended_after = start}).files().size(), 1);
  }
}

TEST(Appends, FollowsABranchAndNeverLeavesAGap) {
  EditedTable t("id long");
  const int64_t start = t.append("[[1]]");
  const int64_t aside = t.commit(
      {.target = {.branch = "side", .may_create_branch = true}, .added = t.files("[[2]]")});
  const int64_t middle = t.append("[[3]]");
  t.append("[[4]]");
  EXPECT_THAT(read(t.table, {.ref = "side", .appended_after = start}), ElementsAre("2"));
  EXPECT_THAT(t.changes({.after = start, .ref = "side"}), ElementsAre(R"(2 "INSERT" 0)"));
  EXPECT_FAILS(t.table.scan({.appended_after = aside}), Invalid, "is not an ancestor");
  for (const int64_t expired : {start, middle}) {
    EXPECT_FAILS(t.without_snapshot(expired).scan({.appended_after = start}), NotFound, "expired");
  }
}

TEST(Scan, SelectsMetadataColumns) {
  EditedTable t("id long, _spec_id string", of_version(3, "id"));
  const int64_t start = t.append(R"([[7, "own"]])");
  t.append(R"([[8, "a"], [8, "b"]])");
  const std::vector<std::string> columns{"_POS", "_row_id", "_last_updated_sequence_number",
                                         "_partition", "_spec_id"};
  EXPECT_THAT(read(t.table, {.columns = columns, .appended_after = start}),
              ElementsAre(R"(0 1 2 {8} "a")", R"(1 2 2 {8} "b")"));
  EXPECT_THAT(read(t.table, {.filter = "id = 7", .columns = {"_file"}}),
              ElementsAre('"' + t.tasks()[0].file.path + '"'));
  EXPECT_FAILS(t.table.scan({.columns = {"_pos", "_pos"}}), Invalid, "twice");
}

}  // namespace
}  // namespace serac::test
