#include "serac/follow.h"

#include <filesystem>
#include <map>
#include <random>

#include "base/json.h"
#include "base/text.h"
#include "serac/alteration.h"
#include "serac/maintenance.h"
#include "support/changing_table.h"

namespace serac::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// `1 "a" "INSERT"`: the values, without the snapshot's id.
std::string values_in(std::string_view row) {
  const JsonDocument document(row);
  Lines values;
  for (const auto& [name, value] : document.root().members()) {
    if (name == "_commit_snapshot_id") continue;
    values.push_back(value.is_string() ? std::string(value.as_string()) : value.text());
  }
  return join(values, " ");
}

template <typename Fixture>
class Following : public Fixture {
 protected:
  std::string checkpoint() const { return this->warehouse_.folder / "checkpoint"; }
  int64_t current() const { return this->table().current_snapshot().value().id; }

  Lines sent(FollowOptions options) const {
    Lines rows;
    options.stop_at_end = true;
    options.take = [&](std::string_view row) { rows.push_back(values_in(row)); };
    const FollowResult result = follow(this->catalog_, "db.t", options);
    EXPECT_EQ(result.rows, std::ssize(rows));
    return rows;
  }

  Lines resumed(FollowOptions options = {}) const {
    options.checkpoint = checkpoint();
    return sent(std::move(options));
  }

  void expire(int64_t snapshot_id) const {
    Table table = this->table();
    expire_snapshots(table, {.snapshot_ids = {snapshot_id}});
  }

  void compact() const {
    Table table = this->table();
    rewrite_data_files(table, {.options = Properties{{"rewrite-all", "true"}}});
  }
};

using FollowEach = Following<EachFlavour>;
FOR_EACH_FLAVOUR(FollowEach);

TEST_P(FollowEach, SendsWhatAnyCommitBringsButNoRowThatOnlyMoved) {
  create("id long, s string");
  append(R"([[1, "a"], [2, "a"], [3, "a"]])");
  const int64_t start = current();
  append(R"([[4, "a"]])");
  table().update_where("id = 1", {{"s", "'b'"}});
  table().delete_where("id = 2");
  compact();
  table().upsert(rows(R"([[3, "c"]])"), {"id"});
  table().overwrite(rows(R"([[5, "a"]])"), "id >= 4");

  EXPECT_THAT(sent({.from_snapshot = start}), ElementsAre("4 a", "1 b", "3 c", "5 a"));
  EXPECT_THAT(sent({.changes = true, .from_snapshot = start}),
              ElementsAre("4 a INSERT", "1 a DELETE", "1 b INSERT", "2 a DELETE", "3 a DELETE",
                          "3 c INSERT", "4 a DELETE", "5 a INSERT"));
}

TEST_P(FollowEach, FilteredChangesRebuildTheFilteredTable) {
  create("id long, n long", {.partition_by = "bucket(2, id)"});
  const std::string filter = "n < 3 or n is null or (id > 5 and n != 4)";
  std::mt19937 random(GetParam().version);
  std::map<std::string, int> copy;
  for (int round = 0; round < 24; ++round) {
    const std::string id = std::to_string(random() % 8);
    const std::string n = random() % 6 == 0 ? "null" : std::to_string(random() % 6);
    switch (random() % 6) {
      case 0: table().delete_where("id = " + id); break;
      case 1: table().update_where("id >= " + id, {{"n", n}}); break;
      case 2: compact(); break;
      default: append(std::format("[[{0}, {1}], [{0}, {1}], [7, 5]]", id, n));
    }
    if (round % 3 != 2) continue;
    for (const std::string& change :
         resumed({.changes = true, .filter = filter, .with_existing = true})) {
      int& count = copy[change.substr(0, change.rfind(' '))];
      ASSERT_GE(count += change.ends_with("INSERT") ? 1 : -1, 0) << change;
    }
    Lines held;
    for (const auto& [row, count] : copy) held.insert(held.end(), count, row);
    ASSERT_EQ(held, sorted_lines_of(table(), {.filter = filter})) << "in round " << round;
  }
}

class Follow : public Following<ChangingTable> {
 protected:
  Follow() { create("id long", {}); }

  /// As if the process died when this row came.
  void die_at(std::string_view fatal, FollowOptions options = {}) const {
    options.checkpoint = checkpoint();
    options.stop_at_end = true;
    options.take = [&](std::string_view row) {
      if (values_in(row) == fatal) throw Error(ErrorKind::Io, "died");
    };
    EXPECT_FAILS(follow(catalog_, "db.t", options), Io, "died");
  }
};

TEST_F(Follow, StartsAtTheEndAndResumesThere) {
  append("[[1]]");
  EXPECT_THAT(resumed(), IsEmpty());
  const int64_t first = current();
  append("[[2]]");
  append("[[3]]");
  EXPECT_THAT(resumed(), ElementsAre("2", "3"));
  EXPECT_THAT(resumed({.from_snapshot = first, .with_existing = true}), IsEmpty());
}

TEST_F(Follow, StartsBeforeTheFirstCommit) {
  EXPECT_THAT(resumed({.with_existing = true}), IsEmpty());
  append("[[1]]");
  append("[[2]]");
  EXPECT_THAT(resumed(), ElementsAre("1", "2"));
}

TEST_F(Follow, SendsTheRowsOfAnEarlierSnapshotFirst) {
  append("[[1], [2]]");
  table().delete_where("id = 1");
  const int64_t start = current();
  table().delete_where("id = 2");
  EXPECT_THAT(sent({.changes = true, .from_snapshot = start, .with_existing = true}),
              ElementsAre("2 INSERT", "2 DELETE"));
}

TEST_F(Follow, RepeatsOnlyTheCommitThatWasCutShort) {
  resumed();
  append("[[1]]");
  append("[[2], [3]]");
  append("[[4]]");
  die_at("3");
  EXPECT_THAT(resumed(), ElementsAre("2", "3", "4"));
}

TEST_F(Follow, TakesBackAnExistingRowThatWasDeletedWhileItWasDown) {
  append("[[1], [2]]");
  die_at("2 INSERT", {.changes = true, .with_existing = true});
  table().delete_where("id = 1");
  EXPECT_THAT(resumed({.changes = true}), ElementsAre("1 INSERT", "2 INSERT", "1 DELETE"));
}

TEST_F(Follow, SendsEqualityDeletesAsRows) {
  append("[[1], [2]]");
  resumed({.changes = true});
  table().delete_keys(rows("[[2], [9]]"));
  EXPECT_THAT(resumed({.changes = true}), ElementsAre("2 DELETE"));
}

TEST_F(Follow, SendsABranchsRowsOnceTheyReachMain) {
  append("[[1]]");
  resumed();
  table().create_ref({.name = "audit"});
  table().append(rows("[[2]]"), {.branch = "audit"});
  EXPECT_THAT(resumed(), IsEmpty());
  table().fast_forward("main", "audit");
  EXPECT_THAT(resumed(), ElementsAre("2"));
}

TEST_F(Follow, FiltersDeletesByANestedField) {
  table().alter({AddColumn{.column = "at", .type = Type::parse("struct<city: string>")}});
  append(R"([[1, {"city": "Oslo"}], [2, {"city": "Bern"}], [3, null]])");
  const int64_t start = current();
  table().delete_where("true");
  EXPECT_THAT(sent({.changes = true, .filter = "at.city is null", .from_snapshot = start}),
              ElementsAre("3 null DELETE"));
}

TEST_F(Follow, TakesUpNewColumnsWhileItRunsAndStopsAfterAWholeCommit) {
  append("[[1]]");
  std::stop_source stop;
  Lines rows;
  const auto take = [&](std::string_view row) {
    rows.emplace_back(row);
    if (rows.size() > 1) return void(stop.request_stop());
    table().alter({RenameColumn{"id", "key"}, AddColumn{"s", Type::parse("string")}});
    append(R"([[2, "b"], [3, "c"]])");
    append(R"([[4, "d"]])");
  };
  const FollowResult result = follow(catalog_, "db.t",
                                     {.checkpoint = checkpoint(),
                                      .with_existing = true,
                                      .poll_interval = std::chrono::milliseconds(1),
                                      .take = take,
                                      .stop = stop.get_token()});
  EXPECT_THAT(rows, ElementsAre(R"({"id":1})", R"({"key":2,"s":"b"})", R"({"key":3,"s":"c"})"));
  EXPECT_EQ(result.snapshot_id, table().current_snapshot()->parent_id);
  EXPECT_THAT(resumed(), ElementsAre("4 d"));
}

TEST_F(Follow, IsCancelledIfStoppedBeforeTheEnd) {
  append("[[1]]");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_FAILS(resumed({.with_existing = true, .stop = stop.get_token()}), Cancelled, "cancelled");
  EXPECT_THAT(resumed(), ElementsAre("1"));
}

TEST_F(Follow, GoesOnIfOnlyItsOwnSnapshotHasExpired) {
  append("[[1]]");
  resumed({.changes = true});
  const int64_t reached = current();
  compact();
  table().delete_where("id = 1");
  expire(reached);
  EXPECT_THAT(resumed({.changes = true}), ElementsAre("1 DELETE"));
  const int64_t next = current();
  append("[[2]]");
  expire(next);
  EXPECT_THAT(resumed({.changes = true}), ElementsAre("2 INSERT"));
}

TEST_F(Follow, CannotTellWhatAnOverwriteChangedInAnExpiredSnapshot) {
  append("[[1], [2]]");
  resumed();
  const int64_t reached = current();
  table().update_where("id = 1", {{"id", "3"}});
  expire(reached);
  EXPECT_FAILS(resumed(), NotFound, "is not known: remove any checkpoint");
}

TEST_F(Follow, NeverSkipsAnExpiredCommit) {
  resumed();
  append("[[1]]");
  const int64_t first = current();
  append("[[2]]");
  const int64_t second = current();
  append("[[3]]");
  expire(second);
  EXPECT_FAILS(sent({.from_snapshot = first}), NotFound, "have expired");
  expire(first);
  EXPECT_FAILS(sent({.from_snapshot = first}), NotFound, "--with-existing");
  EXPECT_FAILS(resumed(), NotFound, "expired before they were sent");
  EXPECT_FAILS(sent({.from_snapshot = second, .with_existing = true}), NotFound, "no snapshot");
  EXPECT_THAT(sent({.with_existing = true}), ElementsAre("1", "2", "3"));
}

TEST_F(Follow, ExplainsAnExpiryThatOvertakesIt) {
  resumed();
  std::vector<int64_t> ids;
  for (const char* row : {"[[1]]", "[[2]]", "[[3]]"}) {
    append(row);
    ids.push_back(current());
  }
  table().overwrite(rows("[[4]]"));
  const auto take = [&](std::string_view) {
    for (const int64_t id : std::exchange(ids, {})) expire(id);
  };
  EXPECT_FAILS(
      follow(catalog_, "db.t", {.checkpoint = checkpoint(), .stop_at_end = true, .take = take}),
      NotFound, "--with-existing");
}

TEST_F(Follow, StopsAtARollbackOfWhatItSentAndNamesTheFork) {
  append("[[1]]");
  const int64_t fork = current();
  resumed();
  append("[[2]]");
  table().roll_back_to(fork);
  append("[[3]]");
  EXPECT_THAT(resumed(), ElementsAre("3"));

  table().roll_back_to(fork);
  append("[[4]]");
  EXPECT_FAILS(resumed(), Conflict, std::format("pass --from-snapshot {}", fork));
  std::filesystem::remove(checkpoint());
  EXPECT_THAT(resumed({.from_snapshot = fork}), ElementsAre("4"));
}

TEST_F(Follow, NoticesAnotherTableOfItsName) {
  append("[[1]]");
  const auto take = [&](std::string_view) {
    catalog_.drop_table("db.t");
    create("id long", {});
  };
  const FollowOptions options{.checkpoint = checkpoint(),
                              .with_existing = true,
                              .poll_interval = std::chrono::milliseconds(1),
                              .take = take};
  EXPECT_FAILS(follow(catalog_, "db.t", options), Conflict, "dropped and created again");
  EXPECT_FAILS(resumed(), Invalid, "another table named db.t");
}

TEST_F(Follow, KeepsACheckpointToItsTableAndOptions) {
  append("[[1]]");
  resumed({.filter = "id > 0"});
  const std::string stored = read_file(checkpoint());
  EXPECT_FAILS(resumed(), Invalid, "other options (--where \"id > 0\")");
  EXPECT_FAILS(resumed({.changes = true, .filter = "id > 0"}), Invalid,
               std::format("--from-snapshot {}", current()));

  catalog_.rename_table("db.t", "db.renamed");
  const FollowOptions same{.filter = "id > 0", .checkpoint = checkpoint(), .stop_at_end = true};
  EXPECT_EQ(follow(catalog_, "db.renamed", same).rows, 0);
  warehouse_.create("other", "id long");
  EXPECT_FAILS(follow(catalog_, "db.other", same), Invalid, "is of the table db.t");
  EXPECT_EQ(read_file(checkpoint()), stored);
}

TEST_F(Follow, LeavesAFileThatIsNoCheckpointAlone) {
  for (const char* text : {"", "id\n1\n", R"({"id":1})", R"({"serac-follow":2})"}) {
    overwrite_file(checkpoint(), text);
    EXPECT_FAILS(resumed(), Corrupt, "is not a checkpoint");
    EXPECT_EQ(read_file(checkpoint()), text);
  }
  EXPECT_FAILS(sent({.checkpoint = warehouse_.folder.path()}), Invalid, "must be a local file");
  EXPECT_FAILS(sent({.checkpoint = warehouse_.folder / "missing/file"}), Io, "No such file");
}

TEST_F(Follow, AMistakenCommandLeavesNoCheckpoint) {
  EXPECT_FAILS(resumed({.from_snapshot = 7}), NotFound, "no snapshot 7");
  EXPECT_THROW(resumed({.filter = "nothing = 1"}), Error);
  catalog_.drop_table("db.t");
  create("_change_type string", {});
  EXPECT_FAILS(resumed({.changes = true}), Invalid, "rename that column");
  EXPECT_FALSE(std::filesystem::exists(checkpoint()));
}

}  // namespace
}  // namespace serac::test
