#include "catalog/config/open_catalog.h"
#include "commit/multi_table_transaction.h"
#include "support/context.h"
#include "support/errors.h"
#include "support/forwarding_catalog.h"
#include "support/metadata_fixtures.h"
#include "support/tables.h"

namespace serac {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Counts the turns that are held, and can lose a commit's reply.
class WatchedCatalog final : public test::ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::shared_ptr<void> take_turn(const TableId&, const std::stop_token&) override {
    return {nullptr, [held = turn](void*) {}};
  }
  long turns_held() const { return turn.use_count() - 1; }

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    before_commit();
    std::vector<TableState> tables = ForwardingCatalog::commit(commits);
    if (loses_replies) throw Error(ErrorKind::CommitUnknown, "no reply");
    return tables;
  }

  std::shared_ptr<int> turn = std::make_shared<int>();
  std::function<void()> before_commit = [] {};
  bool loses_replies = false;
};

class SeveralTables : public testing::Test {
 protected:
  SeveralTables() {
    warehouse.catalog->context().runtime->sleep = [](int64_t) {};
  }

  static void append(MultiTableTransaction& all, const TableId& id, const std::string& name) {
    TableTransaction& table = all.of_existing(id);
    table.edit({.added = {test::placeholder_file(table.table(), name, 1)}, .read = RowsRead{}});
  }

  void rival_appends(const TableId& id, const std::string& name) {
    const TableState table = warehouse.catalog->load_table(id);
    warehouse.append(table, {test::placeholder_file(table, name, 1)});
  }

  /// They must also be all that the data folder holds.
  std::vector<std::string> files(const TableId& id) const {
    const TableState table = catalog->load_table(id);
    std::vector<std::string> names;
    for (const auto& entry : test::live_entries(table)) {
      names.push_back(test::file_name(entry.file.path));
    }
    EXPECT_THAT(test::files_under(table.metadata->data_folder()),
                testing::UnorderedElementsAreArray(names));
    return names;
  }

  test::Warehouse warehouse;
  std::shared_ptr<WatchedCatalog> catalog = std::make_shared<WatchedCatalog>(warehouse.catalog);
  TableId a = warehouse.create("a", "id long").id;
  TableId b = warehouse.create("b", "id long").id;
};

TEST_F(SeveralTables, AreAllSeenAsTheyWereAtTheStart) {
  MultiTableTransaction all(catalog);
  rival_appends(b, "later");
  warehouse.create("c", "id long");
  EXPECT_THAT(all.of(b).table().metadata->snapshots, IsEmpty());
  EXPECT_FAILS(all.of_existing(TableId::parse("db.c")), NotFound, "db.c");
  EXPECT_EQ(MultiTableTransaction(catalog).of(b).table().metadata->snapshots.size(), 1);
}

TEST_F(SeveralTables, AreSeenAfreshAfterAnotherConnectionCommits) {
  const auto other = open_embedded_catalog(warehouse.folder.path(), local_context());
  EXPECT_THAT(MultiTableTransaction(other).of(a).table().metadata->snapshots, IsEmpty());
  rival_appends(a, "later");
  EXPECT_EQ(MultiTableTransaction(other).of(a).table().metadata->snapshots.size(), 1);
}

TEST_F(SeveralTables, CommitNothingIfOneConflictsAtTheLastMoment) {
  MultiTableTransaction all(catalog);
  append(all, a, "one");
  append(all, b, "two");
  catalog->before_commit = [&] { rival_appends(b, "theirs"); };
  EXPECT_FAILS(all.commit(), Conflict, "of db.b");
  EXPECT_THAT(files(a), IsEmpty());
  EXPECT_THAT(files(b), ElementsAre("theirs"));
  EXPECT_EQ(test::files_under(catalog->load_table(a).metadata->metadata_folder()).size(), 1);
  EXPECT_FAILS(all.commit(), Invalid, "has ended");
}

TEST_F(SeveralTables, AreGuardedByOneThatWasOnlySearched) {
  MultiTableTransaction all(catalog);
  append(all, a, "one");
  all.of(b).edit({.read = RowsRead{}});
  catalog->before_commit = [&] { rival_appends(b, "theirs"); };
  EXPECT_FAILS(all.commit(), Conflict, "of db.b");
  EXPECT_THAT(files(a), IsEmpty());
}

TEST_F(SeveralTables, CommitOnceWhenTheReplyIsLost) {
  MultiTableTransaction all(catalog);
  all.of(a).update_properties({{"x", "y"}});
  append(all, b, "two");
  all.of(TableId::parse("db.c")).create(Schema::parse("id long"), {});
  catalog->loses_replies = true;
  all.commit();
  EXPECT_EQ(all.of(a).table().metadata_location, catalog->load_table(a).metadata_location);
  EXPECT_THAT(files(b), ElementsAre("two"));
  EXPECT_TRUE(catalog->find_table(TableId::parse("db.c")));
}

TEST_F(SeveralTables, AStatementThatLosesRunsAgainHoldingItsTurn) {
  std::vector<long> turns;
  run_and_commit(catalog, [&](MultiTableTransaction& all) {
    turns.push_back(catalog->turns_held());
    append(all, a, std::format("try{}", turns.size()));
    if (turns.size() == 1) rival_appends(a, "theirs");
  });
  EXPECT_THAT(turns, ElementsAre(0, 1));
  EXPECT_EQ(catalog->turns_held(), 0);
  EXPECT_THAT(files(a), ElementsAre("theirs", "try2"));
}

TEST_F(SeveralTables, AStatementThatAlwaysLosesStopsAtTheRetryLimit) {
  int runs = 0;
  const auto statement = [&](MultiTableTransaction& all) {
    append(all, a, "mine");
    rival_appends(a, std::to_string(++runs));
  };
  EXPECT_FAILS(run_and_commit(catalog, statement), Conflict,
               "in 5 attempts: conflict with snapshot");
  EXPECT_THAT(files(a), ElementsAre("1", "2", "3", "4", "5"));
}

}  // namespace
}  // namespace serac
