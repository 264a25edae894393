#include <set>
#include <thread>

#include "catalog/config/open_catalog.h"
#include "commit/purge.h"
#include "commit/table_transaction.h"
#include "manifest/manifest_list.h"
#include "support/context.h"
#include "support/errors.h"
#include "support/forwarding_catalog.h"
#include "support/forwarding_io.h"
#include "support/metadata_fixtures.h"
#include "support/tables.h"

namespace serac {
namespace {

using test::files_under;
using test::placeholder_file;
using testing::ElementsAre;
using testing::IsEmpty;

/// Local files, with a record of which are not yet synced and a way to fail.
class WatchedIO final : public test::ForwardingIO {
 public:
  std::unique_ptr<OutputFile> create(std::string_view location) override {
    step();
    unsynced.emplace(location);
    return ForwardingIO::create(location);
  }

  void remove(std::string_view location) override {
    unsynced.erase(std::string(location));
    ForwardingIO::remove(location);
  }

  void sync(std::span<const std::string> locations, std::string_view durable_folder) override {
    step();
    for (const std::string& location : locations) unsynced.erase(location);
    ForwardingIO::sync(locations, durable_folder);
  }

  std::set<std::string> unsynced;
  int steps_until_failure = -1;

 private:
  void step() {
    if (steps_until_failure-- == 0) throw Error(ErrorKind::Io, "the disk is full");
  }
};

/// The embedded catalog, with a hook around its commits and no queue.
class HookedCatalog final : public test::ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::shared_ptr<void> take_turn(const TableId&, const std::stop_token&) override {
    return nullptr;
  }

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    before();
    std::vector<TableState> tables = ForwardingCatalog::commit(commits);
    after();
    return tables;
  }

  std::function<void()> before = [] {};
  std::function<void()> after = [] {};
};

class Commit : public testing::TestWithParam<int> {
 protected:
  Commit() {
    const Context context{std::make_shared<Runtime>(Properties{{"serac.threads", "1"}}), io};
    context.runtime->sleep = [this](int64_t ms) { slept_ms += ms; };
    catalog = std::make_shared<HookedCatalog>(open_embedded_catalog(rival.folder.path(), context));
    id = rival
             .create("t", "id long",
                     {.properties = {{"format-version", std::to_string(GetParam())}}})
             .id;
  }

  TableState current() const { return catalog->load_table(id); }

  TableTransaction appending(const std::string& name, int64_t rows = 10) const {
    TableTransaction transaction(catalog, current());
    transaction.append({placeholder_file(transaction.table(), name, rows)});
    return transaction;
  }

  TableTransaction replacing(const Schema& schema, const TableOptions& options = {}) const {
    TableTransaction transaction(catalog, current());
    transaction.create_or_replace(schema, options);
    return transaction;
  }

  void rival_appends(const std::string& name) {
    const TableState table = rival.catalog->load_table(id);
    rival.append(table, {placeholder_file(table, name, 5)});
  }

  void set(const Properties& properties) const {
    TableTransaction transaction(rival.catalog, rival.catalog->load_table(id));
    transaction.update_properties(properties);
    transaction.commit();
  }

  /// "name:sequence number:first row id" of each live file.
  std::vector<std::string> files() const {
    std::vector<std::string> result;
    for (const ManifestEntry& entry : test::live_entries(current())) {
      EXPECT_EQ(entry.file_sequence_number, entry.sequence_number);
      result.push_back(test::file_name(entry.file.path) + ':' +
                       std::to_string(entry.sequence_number) + ':' +
                       std::to_string(entry.file.first_row_id.value_or(-1)));
    }
    return result;
  }

  static std::string file(const std::string& name, int sequence_number, int first_row_id) {
    return name + ':' + std::to_string(GetParam() == 1 ? 0 : sequence_number) + ':' +
           std::to_string(GetParam() == 3 ? first_row_id : -1);
  }

  std::vector<std::string> on_disk() const { return files_under(rival.folder / "db"); }

  test::Warehouse rival;
  std::shared_ptr<WatchedIO> io = std::make_shared<WatchedIO>();
  std::shared_ptr<HookedCatalog> catalog;
  TableId id;
  int64_t slept_ms = 0;
};

INSTANTIATE_TEST_SUITE_P(FormatVersions, Commit, testing::Values(1, 2, 3));

TEST_P(Commit, RetriesOnTheNewParentAndLeavesNothingOfEarlierAttempts) {
  int attempts = 0;
  catalog->before = [&] {
    if (++attempts <= 2) rival_appends("rival" + std::to_string(attempts));
  };
  const TableState table = appending("mine").commit();
  EXPECT_THAT(files(),
              ElementsAre(file("rival1", 1, 0), file("rival2", 2, 5), file("mine", 3, 10)));
  EXPECT_EQ(table.metadata->current_snapshot()->summary.at("total-records"), "20");
  EXPECT_EQ(on_disk().size(), 1 + 3 * 4);
  EXPECT_GE(slept_ms, 100 + 200);
}

TEST_P(Commit, GivesUpAfterTheRetriesAndRemovesItsFiles) {
  set({{"commit.retry.num-retries", "1"}});
  int attempts = 0;
  catalog->before = [&] { rival_appends("rival" + std::to_string(++attempts)); };
  EXPECT_FAILS(appending("mine").commit(), Conflict, "in 2 attempts");
  EXPECT_EQ(on_disk().size(), 2 + 2 * 4);
}

TEST_P(Commit, FindsItsSnapshotAfterALostOrMisleadingReply) {
  for (const ErrorKind kind : {ErrorKind::CommitUnknown, ErrorKind::Conflict}) {
    catalog->after = [&] { throw Error(kind, "503"); };
    appending(kind == ErrorKind::Conflict ? "b" : "a").commit();
  }
  EXPECT_THAT(files(), ElementsAre(file("a", 1, 0), file("b", 2, 10)));
  EXPECT_EQ(on_disk().size(), 1 + 2 * 4);
}

TEST_P(Commit, DeletesNothingWhileTheOutcomeIsUnknown) {
  catalog->before = [] { throw Error(ErrorKind::CommitUnknown, "timed out"); };
  EXPECT_FAILS(appending("mine").commit(), CommitUnknown, "timed out");
  EXPECT_EQ(on_disk().size(), 1 + 3);
}

TEST_P(Commit, SyncsEveryFileBeforeItIsVisible) {
  set({{"commit.manifest.min-count-to-merge", "2"}});
  catalog->before = catalog->after = [&] { EXPECT_THAT(io->unsynced, IsEmpty()); };
  for (const char* name : {"a", "b", "c"}) appending(name).commit();
  EXPECT_EQ(files().size(), 3);
}

TEST_P(Commit, FailsWholeAtEveryStep) {
  set({{"commit.manifest.min-count-to-merge", "2"}});
  for (const char* name : {"a", "b"}) appending(name).commit();
  const auto before = on_disk();
  int step = 0;
  for (;; ++step) {
    try {
      TableTransaction transaction = appending("c");
      io->steps_until_failure = step;
      transaction.commit();
      break;
    } catch (const Error& error) {
      ASSERT_STREQ(error.what(), "the disk is full");
      ASSERT_EQ(on_disk(), before) << step;
    }
  }
  EXPECT_GE(step, 6);
  EXPECT_EQ(files().size(), 3);
}

TEST_P(Commit, CancelledCommitsNothing) {
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_FAILS(appending("mine").commit(stop.get_token()), Cancelled, "");
  EXPECT_EQ(on_disk().size(), 1);
}

TEST_P(Commit, MergingManifestsKeepsOrderSequenceNumbersAndRowIds) {
  set({{"commit.manifest.min-count-to-merge", "4"}});
  std::vector<std::string> expected;
  std::set<int64_t> row_ids;
  for (int i = 1; i <= 12; ++i) {
    const TableState table = appending("f" + std::to_string(i)).commit();
    const auto entries = test::live_entries(table);
    expected.push_back(file("f" + std::to_string(i), i,
                            static_cast<int>(entries.back().file.first_row_id.value_or(0))));
    ASSERT_EQ(files(), expected);
    EXPECT_LT(read_manifest_list(table.context, *table.metadata, table.metadata->current_snapshot())
                  ->size(),
              4);
    if (GetParam() < 3) continue;
    EXPECT_TRUE(row_ids.empty() || *row_ids.rbegin() + 10 <= entries.back().file.first_row_id);
    row_ids.insert(*entries.back().file.first_row_id);
    EXPECT_GE(table.metadata->next_row_id, *row_ids.rbegin() + 10);
  }
}

TEST_P(Commit, FollowsAnUpgradeThatHappenedMeanwhile) {
  appending("old").commit();
  bool upgraded = false;
  catalog->before = [&] {
    if (std::exchange(upgraded, true)) return;
    set({{"format-version", "3"}});
    rival_appends("rival");
  };
  appending("mine").commit();
  const int first = GetParam() == 1 ? 0 : 1;
  EXPECT_THAT(files(), ElementsAre("old:" + std::to_string(first) + ":0",
                                   "rival:" + std::to_string(first + 1) + ":10",
                                   "mine:" + std::to_string(first + 2) + ":15"));
  EXPECT_FAILS(set({{"format-version", "2"}}), Invalid, "cannot go back");
  EXPECT_FAILS(set({{"format-version", "4"}}), Unsupported, "format version 4");
}

TEST_P(Commit, UpgradingGivesATableWithoutAUuidOne) {
  for (const bool by_replacing : {false, true}) {
    id =
        rival.create(by_replacing ? "u" : "v", "id long", {.properties = {{"format-version", "1"}}})
            .id;
    catalog->commit(std::vector{TableCommit{id, {}, {update::AssignUuid{""}}}});
    appending("old").commit();
    TableTransaction late = appending("late");
    const Properties upgrade{{"format-version", std::to_string(GetParam())}};
    if (by_replacing) {
      replacing(Schema::parse("id long"), {.properties = upgrade}).commit();
    } else {
      set(upgrade);
    }
    EXPECT_EQ(late.commit().metadata->uuid.size(), GetParam() == 1 ? 0 : 36);
  }
}

TEST_P(Commit, RefusesNamesThatJavaCouldNotTellApart) {
  for (const char* schema : {R"("a.b" int, a struct<b: int>)", R"(a list<int>, "a.element" int)",
                             R"(s struct<m: map<int, int>>, "s.m.value" int)"}) {
    EXPECT_FAILS(rival.create("u", schema), Invalid, "same dotted name");
  }
  const char* schema = R"(s struct<ts: date, ts_day: int>, id int, "s.other" int)";
  for (const char* partitioning : {"day(s.ts)", R"(id AS "s.ts")", R"(s.ts AS id)"}) {
    EXPECT_FAILS(rival.create("u", schema, {.partition_by = partitioning}), Invalid,
                 "would share the name");
  }
  EXPECT_EQ(rival.create("u", schema, {.partition_by = "s.ts"}).metadata->spec().fields.at(0).name,
            "s.ts");
}

TEST_P(Commit, RefusesRowsForATableThatIsNoLongerTheSame) {
  TableTransaction late = appending("a");
  replacing(Schema::parse("id long, more int not null"), {}).commit();
  EXPECT_FAILS(late.commit(), Conflict, "made the column more");

  TableTransaction later = appending("b");
  catalog->drop_table(id);
  rival.create("t", "id long");
  EXPECT_FAILS(later.commit(), Conflict, "dropped db.t");
}

TEST_P(Commit, ReplacingDoesNotLoseARivalsRows) {
  TableTransaction late = replacing(Schema::parse("id long"));
  rival_appends("theirs");
  EXPECT_FAILS(late.commit(), Conflict, "conflict with snapshot");
}

TEST_P(Commit, ReplacingKeepsHistoryAndPartitionIds) {
  const int64_t old_snapshot = appending("old").commit().metadata->current_snapshot()->id;
  for (const char* partitioning : {"bucket(4, id)", "s"}) {
    replacing(Schema::parse("s string, id long"), {.partition_by = partitioning}).commit();
  }
  const MetadataPtr metadata = current().metadata;
  EXPECT_EQ(metadata->current_snapshot(), nullptr);
  EXPECT_EQ(version_by_id(*metadata, old_snapshot).schema->fields.size(), 1);
  EXPECT_EQ(metadata->spec().fields.size(), GetParam() == 1 ? 2 : 1);
  EXPECT_EQ(metadata->spec().fields.back().field_id, 1001);
}

TEST_P(Commit, OfTwoCreationsOneWinsAndTheOtherLeavesNothing) {
  const TableId other{{"db"}, "other"};
  {
    auto loser = TableTransaction::create(catalog, other, Schema::parse("id long"), {});
    loser.append({placeholder_file(loser.table(), "a", 1)});
    rival.create("other", "s string");
    EXPECT_FAILS(loser.commit(), AlreadyExists, "db.other");
  }
  EXPECT_EQ(files_under(rival.folder / "db/other").size(), 1);
}

TEST_P(Commit, RefusesPropertiesThatWouldBreakLaterWrites) {
  for (const char* key : {"commit.retry.num-retries", "write.manifest.compression-codec",
                          "write.metadata.compression-codec", "write.parquet.compression-codec",
                          "write.metadata.previous-versions-max", "schema.name-mapping.default",
                          "current-snapshot-id"}) {
    EXPECT_FAILS(set({{key, "nonsense"}}), Invalid, key);
  }
  EXPECT_EQ(on_disk().size(), 1);
}

TEST_P(Commit, ManyWritersAllSucceed) {
  std::vector<std::jthread> writers;
  for (int writer = 0; writer < 8; ++writer) {
    writers.emplace_back([&, writer] {
      const auto own = open_embedded_catalog(rival.folder.path(), local_context());
      for (int i = 0; i < 5; ++i) {
        TableTransaction transaction(own, own->load_table(id));
        transaction.append(
            {placeholder_file(transaction.table(), std::to_string(writer * 10 + i), 1)});
        EXPECT_NO_THROW(transaction.commit());
      }
    });
  }
  writers.clear();
  EXPECT_EQ(files().size(), 40);
}

TEST_P(Commit, PurgeDeletesAllOrNothing) {
  const std::string list = appending("a").commit().metadata->current_snapshot()->manifest_list;
  appending("b").commit();
  io->write_file(rival.folder / "db/t/notes.txt", "not the table's");
  set({{"gc.enabled", "false"}});
  EXPECT_FAILS(purge_table(*rival.catalog, id), Invalid, "gc.enabled");
  set({{"gc.enabled", "true"}});

  const std::string whole = test::read_file(local_path(list));
  test::overwrite_file(local_path(list), "junk");
  EXPECT_FAILS(purge_table(*rival.catalog, id), Corrupt, list);
  test::overwrite_file(local_path(list), whole);
  EXPECT_EQ(files().size(), 2);

  purge_table(*rival.catalog, id);
  EXPECT_THAT(on_disk(), ElementsAre("notes.txt"));
  EXPECT_FALSE(catalog->find_table(id));
}

}  // namespace
}  // namespace serac
