#include <gmock/gmock.h>

#include "changelog/edited_table.h"
#include "commit/cherry_pick.h"
#include "support/errors.h"
#include "table/internals.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class Moves : public testing::Test {
 protected:
  static TableOptions options() {
    TableOptions options = of_version(3, "truncate(10, id)");
    options.properties["write.wap.enabled"] = "true";
    return options;
  }

  int64_t current() {
    t.table.refresh();
    return t.table.current_snapshot()->id;
  }
  Lines ids() {
    t.table.refresh();
    return lines_of(t.table.scan());
  }
  int64_t stage(const std::string& wap_id, const std::string& json) {
    return t.commit({.target = WriteTarget{.wap_id = wap_id}, .added = t.files(json)});
  }
  int64_t append_to(const std::string& branch, const std::string& json) {
    return t.commit({.target = WriteTarget{.branch = branch, .may_create_branch = true},
                     .added = t.files(json)});
  }
  /// Replaces the partition of the table's first file.
  int64_t stage_overwrite(const std::string& json, bool is_dynamic = true) {
    SnapshotEdit edit{.added = t.files(json), .removed = {t.tasks()[0].file}};
    edit.target.wap_id = "overwrite " + json;
    if (is_dynamic) edit.target.summary["replace-partitions"] = "true";
    return t.commit(edit);
  }
  void set_ref(const std::string& name, SnapshotRef ref) {
    Internals::change(t.table, [&](TableTransaction& transaction) {
      transaction.add(metadata_change(
          [&](const TableState&) { return std::vector<TableUpdate>{update::SetRef{name, ref}}; }));
    });
  }

  EditedTable t{"id long", options()};
  Catalog catalog = Internals::catalog(t.warehouse.catalog);
  const int64_t first = t.append("[[1]]");
};

TEST_F(Moves, RollsBackOnlyToAncestorsAndSetsAnySnapshot) {
  const int64_t second = t.append("[[2]]");
  set_ref("main", {.snapshot_id = second, .min_snapshots_to_keep = 7});
  EXPECT_THAT(t.table.ancestors(), ElementsAre(testing::Field(&SnapshotInfo::id, second),
                                               testing::Field(&SnapshotInfo::id, first)));
  t.table.roll_back_to(first);
  EXPECT_THAT(ids(), ElementsAre("1"));
  EXPECT_EQ(t.table.ancestors(second).size(), 2);
  EXPECT_FAILS(t.table.roll_back_to(second), Invalid, "not an ancestor");
  EXPECT_FAILS(t.table.roll_back_to(5), NotFound, "no snapshot 5");
  EXPECT_FAILS(t.table.set_current_snapshot(5), NotFound, "no snapshot 5");
  t.table.set_current_snapshot(second);
  EXPECT_THAT(ids(), ElementsAre("1", "2"));
  EXPECT_EQ(t.state().metadata->refs.at("main").min_snapshots_to_keep, 7);

  const std::string version = t.table.metadata_location();
  t.table.roll_back_to(second);
  EXPECT_EQ(t.table.metadata_location(), version);
}

TEST_F(Moves, RollsBackToTheLastAncestorBeforeATime) {
  t.append("[[2]]");
  const std::vector<SnapshotInfo> snapshots = t.table.snapshots();
  EXPECT_FAILS(t.table.roll_back_to_time(snapshots[0].timestamp_ms), NotFound,
               "its oldest is from");
  t.table.roll_back_to_time(snapshots[1].timestamp_ms);
  EXPECT_EQ(current(), first);
  t.table.roll_back_to_time(INT64_MAX);
  EXPECT_EQ(current(), first);
}

TEST_F(Moves, ATransactionsRollbackDoesNotDiscardALaterCommit) {
  for (const bool writes_first : {false, true}) {
    Transaction transaction = catalog.begin();
    Table inside = transaction.load_table("db.t");
    if (writes_first) inside.append(t.rows("[[3]]"));
    inside.roll_back_to(first);
    const int64_t later = t.append("[[2]]");
    EXPECT_FAILS(transaction.commit(), Conflict, "conflict with snapshot " + std::to_string(later));
    EXPECT_EQ(current(), later);
  }
}

TEST_F(Moves, ATransactionsRollbackMindsOnlyMain) {
  t.append("[[2]]");
  Transaction transaction = catalog.begin();
  Table inside = transaction.load_table("db.t");
  inside.roll_back_to(first);
  inside.append(t.rows("[[3]]"));
  append_to("side", "[[4]]");
  transaction.commit();
  EXPECT_THAT(ids(), ElementsAre("1", "3"));
}

TEST_F(Moves, FastForwardsOnlyAlongTheHistory) {
  const int64_t audited = append_to("audit", "[[2]]");
  set_ref("tag", {.snapshot_id = first, .is_tag = true});
  set_ref("old", {.snapshot_id = first, .max_ref_age_ms = 1000});
  EXPECT_FAILS(t.table.fast_forward("audit", "main"), Invalid, "is not an ancestor");
  EXPECT_FAILS(t.table.fast_forward("tag", "audit"), Invalid, "is a tag");
  EXPECT_FAILS(t.table.fast_forward("main", "nope"), NotFound, "no branch or tag 'nope'");
  EXPECT_FAILS(t.table.fast_forward("", "audit"), Invalid, "needs a name");
  for (const char* branch : {"main", "old", "new"}) {
    t.table.fast_forward(branch, "audit");
    EXPECT_EQ(t.state().metadata->refs.at(branch).snapshot_id, audited);
  }
  EXPECT_EQ(t.state().metadata->refs.at("old").max_ref_age_ms, 1000);
}

TEST_F(Moves, ATransactionFastForwardsToWhatItSawOrConflicts) {
  const int64_t audited = append_to("audit", "[[2]]");
  Transaction transaction = catalog.begin();
  transaction.load_table("db.t").fast_forward("main", "audit");
  append_to("audit", "[[3]]");
  transaction.commit();
  EXPECT_EQ(current(), audited);

  Transaction loser = catalog.begin();
  loser.load_table("db.t").fast_forward("main", "audit");
  const int64_t later = t.append("[[4]]");
  EXPECT_FAILS(loser.commit(), Conflict, std::to_string(later));
}

TEST_F(Moves, PublishesOnceByFastForwardOrByACopy) {
  const int64_t a = stage("a", "[[2]]");
  const int64_t b = stage("b", "[[3], [4]]");
  t.table.publish("a");
  EXPECT_EQ(current(), a);
  t.table.publish("b");
  const Properties summary = t.table.current_snapshot()->summary;
  EXPECT_EQ(summary.at("source-snapshot-id"), std::to_string(b));
  EXPECT_EQ(summary.at("published-wap-id"), "b");
  EXPECT_EQ(summary.at("operation"), "append");
  EXPECT_FALSE(summary.contains("wap.id"));
  EXPECT_THAT(lines_of(t.table.scan({.columns = {"id", "_row_id"}})),
              ElementsAre("1 0", "2 1", "3 4", "4 5"));
  EXPECT_EQ(t.table.scan({.filter = "id = 4"}).files().size(), 1) << "its metrics are kept";

  EXPECT_FAILS(t.table.publish("a"), Invalid, "'a' was already published");
  EXPECT_FAILS(t.table.publish("b"), Invalid, "'b' was already published");
  EXPECT_FAILS(t.table.cherry_pick(stage("b", "[[5]]")), Invalid, "'b' was already published");
  EXPECT_FAILS(t.table.publish("b"), Invalid, "were both staged as 'b'");
  EXPECT_FAILS(t.table.publish("c"), NotFound, "was staged as 'c'");
  EXPECT_FAILS(t.table.publish(""), NotFound, "was staged as ''");
}

TEST_F(Moves, NeverPicksAChangeTwice) {
  const int64_t aside = append_to("side", "[[2]]");
  const int64_t base = t.append("[[3]]");
  EXPECT_FAILS(t.table.cherry_pick(first), Invalid, "already an ancestor");
  t.table.cherry_pick(aside);
  const int64_t copy = current();
  EXPECT_FAILS(t.table.cherry_pick(aside), Invalid, "already applied");
  t.table.roll_back_to(base);
  t.table.cherry_pick(aside);
  EXPECT_FAILS(t.table.cherry_pick(copy), Invalid, "already applied");
  EXPECT_THAT(ids(), ElementsAre("1", "3", "2"));

  const int64_t second_copy = current();
  t.append("[[4]]");
  TableTransaction expired(t.warehouse.catalog, Internals::state(t.without_snapshot(second_copy)));
  EXPECT_FAILS(expired.add(cherry_pick(expired.table(), aside)), Invalid, "may have been applied");
}

TEST_F(Moves, APickIsCheckedAgainAtCommit) {
  stage("a", "[[2]]");
  Transaction winner = catalog.begin();
  Transaction loser = catalog.begin();
  winner.load_table("db.t").publish("a");
  t.append("[[3]]");
  loser.load_table("db.t").publish("a");
  winner.commit();
  EXPECT_FAILS(loser.commit(), Conflict, "already published");
  EXPECT_THAT(ids(), ElementsAre("1", "3", "2"));
}

TEST_F(Moves, AnAbandonedPickLeavesTheStagedFiles) {
  stage("a", "[[2]]");
  t.append("[[3]]");
  const std::vector<std::string> files = files_under(t.table.location());
  {
    Transaction transaction = catalog.begin();
    transaction.load_table("db.t").publish("a");
  }
  EXPECT_EQ(files_under(t.table.location()), files);
}

TEST_F(Moves, PicksADynamicOverwriteWhileItsPartitionsAreUnchanged) {
  const int64_t dynamic = stage_overwrite("[[5]]");
  const int64_t rival = stage_overwrite("[[6]]");
  const int64_t other = stage_overwrite("[[7]]", false);
  const int64_t elsewhere = t.append("[[20]]");
  EXPECT_FAILS(t.table.cherry_pick(other), Invalid, "neither an append nor a dynamic overwrite");
  t.append("[[2]]");
  EXPECT_FAILS(t.table.cherry_pick(dynamic), Invalid, "changed a partition that it replaces");
  t.table.roll_back_to(elsewhere);
  t.table.cherry_pick(dynamic);
  EXPECT_THAT(ids(), UnorderedElementsAre("5", "20"));
  EXPECT_FAILS(t.table.cherry_pick(rival), Invalid, "changed a partition that it replaces");
  t.table.roll_back_to(first);
  t.table.cherry_pick(other);
  EXPECT_EQ(current(), other);
}

TEST_F(Moves, DoesNotPickFilesThatLackARequiredColumn) {
  const int64_t staged = stage("a", "[[2]]");
  Internals::change(t.table, [](TableTransaction& transaction) {
    transaction.create_or_replace(Schema::parse("id long, name string not null"), {});
  });
  EXPECT_FAILS(t.table.cherry_pick(staged), Invalid, "the column name has become required");
}

}  // namespace
}  // namespace serac::test
