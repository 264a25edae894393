#include <functional>
#include <utility>

#include "serac/maintenance.h"
#include "support/changing_table.h"
#include "support/interrupted_catalog.h"

namespace serac::test {
namespace {

class Races : public EachFlavour {
 protected:
  using Change = std::function<void(Table)>;

  void SetUp() override {
    create("id int, part string", {.partition_by = "part"});
    append(R"([[1, "a"], [2, "a"], [3, "a"], [4, "b"], [5, "b"]])");
  }

  /// Makes `ours` in a transaction, and commits that after `theirs`.
  void race(const Change& ours, const Change& theirs) {
    Transaction transaction = catalog_.begin();
    ours(transaction.load_table("db.t"));
    theirs(table());
    transaction.commit();
  }
  static Change deleting(const std::string& filter) {
    return [filter](Table table) { table.delete_where(filter); };
  }
  Change appending(const std::string& json) {
    return [this, json](Table table) { table.append(rows(json)); };
  }
  Lines ids() const { return sorted_lines_of(table(), {.columns = {"id"}}); }
  Table interrupted_table() const { return Internals::catalog(interrupted_).load_table("db.t"); }

  std::shared_ptr<InterruptedCatalog> interrupted_ =
      std::make_shared<InterruptedCatalog>(warehouse_.catalog);
};
FOR_EACH_FLAVOUR(Races);

TEST_P(Races, OnlySerializableMindsNewRowsThatPass) {
  race(deleting("id = 4"), appending(R"([[9, "b"]])"));
  EXPECT_FAILS(race(deleting("id = 1"), appending(R"([[1, "c"]])")), Conflict, "snapshot");
  table().update_properties({{"write.delete.isolation-level", "snapshot"}});
  race(deleting("id = 2"), appending(R"([[2, "c"]])"));
  EXPECT_EQ(lines(), (Lines{"1 a", "1 c", "2 c", "3 a", "5 b", "9 b"}));
}

TEST_P(Races, ChangesToOneFileConflictEvenUnderSnapshotIsolation) {
  table().update_properties({{"write.delete.isolation-level", "snapshot"}});
  race(deleting("id = 4"), deleting("id = 3"));
  EXPECT_FAILS(race(deleting("id = 1"), deleting("id = 2")), Conflict, "snapshot");
  EXPECT_EQ(ids(), (Lines{"1", "5"}));
}

TEST_P(Races, DeletesAndRewritesOfOneFileReviveNoRows) {
  table().update_properties({{"write.delete.isolation-level", "snapshot"}});
  const auto rewriting = [&](const std::string& filter) {
    return [this, filter](Table table) { table.overwrite(rows("[]"), filter); };
  };
  EXPECT_FAILS(race(deleting("id = 1"), rewriting("id = 2")), Conflict, "snapshot");
  EXPECT_FAILS(race(rewriting("id = 4"), deleting("id = 5")), Conflict, "snapshot");
  EXPECT_EQ(ids(), (Lines{"1", "3", "4"}));
}

TEST_P(Races, UpsertMindsARivalInsertOfItsKey) {
  const Change upserting = [&](Table table) { table.upsert(rows(R"([[7, "a"]])"), {"id"}); };
  EXPECT_FAILS(race(upserting, upserting), Conflict, "snapshot");
  EXPECT_EQ(table().scan({.filter = "id = 7"}).count(), 1);
}

TEST_P(Races, DynamicOverwriteMindsOnlyItsPartitions) {
  const Change replacing = [&](Table table) { table.overwrite_partitions(rows(R"([[7, "c"]])")); };
  const auto before = stored_files().size();
  EXPECT_FAILS(race(replacing, appending(R"([[8, "c"]])")), Conflict, "snapshot");
  EXPECT_EQ(stored_files().size(), before + 1);
  race(replacing, appending(R"([[9, "b"]])"));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "4", "5", "7", "9"}));
}

TEST_P(Races, LoneChangesRunAgainWithTheSameRows) {
  interrupted_->before_commit = [&] { append(R"([[6, "b"]])"); };
  EXPECT_EQ(interrupted_table().overwrite(rows(R"([[7, "b"]])"), "part = 'b'").deleted, 3);
  interrupted_->before_commit = [&] { append(R"([[8, "c"]])"); };
  EXPECT_EQ(interrupted_table().upsert(rows(R"([[8, "a"]])"), {"id"}).updated, 1);
  interrupted_->before_commit = [&] { table().delete_where("id = 2"); };
  EXPECT_EQ(interrupted_table().delete_where("id <= 2").deleted, 1);
  EXPECT_EQ(lines(), (Lines{"3 a", "7 b", "8 a"}));
}

TEST_P(Races, KeysFollowRowsThatMoveToANewSpec) {
  if (GetParam().version == 1) GTEST_SKIP();
  interrupted_->before_commit = [&] {
    repartition("id");
    table().overwrite(rows("[]"), "id = 2");
  };
  interrupted_table().delete_keys(rows(R"([[1, "a"]])"));
  EXPECT_EQ(ids(), (Lines{"3", "4", "5"}));
}

TEST_P(Races, NewRowsAreKeptOnlyIfTheOutcomeIsUnknown) {
  const auto before = stored_files().size();
  interrupted_->failure = ErrorKind::Io;
  EXPECT_FAILS(interrupted_table().overwrite(rows(R"([[7, "b"]])")), Io, "no reply");
  EXPECT_EQ(stored_files().size(), before);
  interrupted_->failure = ErrorKind::CommitUnknown;
  EXPECT_FAILS(interrupted_table().overwrite(rows(R"([[7, "b"]])")), CommitUnknown, "");
  EXPECT_EQ(stored_files().size(), before + 1);
}

/// Main's rows have no ids yet. The branch `side` has given them some.
class UnsettledRowIds : public ChangingTable {
 protected:
  void SetUp() override {
    create("id int, part string",
           {.partition_by = "part", .properties = {{"write.update.isolation-level", "snapshot"}}});
    append(R"([[1, "a"], [2, "a"]])");
    table().update_properties({{"format-version", "3"}});
    table().create_ref({.name = "side"});
    table().append(rows(R"([[3, "b"]])"), {.branch = "side"});
  }

  Lines row_ids() const { return sorted_lines_of(table(), {.columns = {"_row_id"}}); }
};

TEST_F(UnsettledRowIds, AChangeKeepsThoseThatAFastForwardBrings) {
  const auto interrupted = std::make_shared<InterruptedCatalog>(warehouse_.catalog);
  interrupted->before_commit = [&] { table().fast_forward("main", "side"); };
  Internals::catalog(interrupted).load_table("db.t").update_where("id = 1", {{"id", "7"}});
  EXPECT_EQ(lines(), (Lines{"2 a", "3 b", "7 a"}));
  EXPECT_EQ(row_ids(), (Lines{"0", "1", "2"}));
}

TEST_F(UnsettledRowIds, ATransactionsOwnGiveWayToAFastForward) {
  Transaction transaction = catalog_.begin();
  transaction.load_table("db.t").append(rows(R"([[4, "c"]])"));
  transaction.load_table("db.t").update_where("id = 1", {{"id", "7"}});
  table().fast_forward("main", "side");
  EXPECT_FAILS(transaction.commit(), Conflict, "settled the row ids");
}

TEST_F(UnsettledRowIds, ATransactionsOwnGiveWayToASnapshotThatHasExpired) {
  Transaction transaction = catalog_.begin();
  transaction.load_table("db.t").append(rows(R"([[4, "c"]])"));
  transaction.load_table("db.t").update_where("id = 4", {{"id", "7"}});

  Table rival = table();
  rival.create_ref({.name = "brief"});
  rival.append(rows(R"([[5, "d"]])"), {.branch = "brief"});
  rival.drop_ref("brief");
  expire_snapshots(rival, {.snapshot_ids = {rival.snapshots().back().id}});
  EXPECT_FAILS(transaction.commit(), Conflict, "settled the row ids");
}

}  // namespace
}  // namespace serac::test
