#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <format>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.h"
#include "serac/session.h"
#include "sql/csv.h"
#include "support/errors.h"
#include "support/folders.h"
#include "support/forwarding_catalog.h"
#include "table/internals.h"

namespace serac {
namespace {

using testing::ElementsAre;

/// Lets a test act once a statement has done its work, and before it commits.
class InterruptedCatalog : public test::ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    if (before_commit) std::exchange(before_commit, nullptr)();
    return ForwardingCatalog::take_turn(id, stop);
  }

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    if (loses_requests) fail(ErrorKind::CommitUnknown, "no reply came");
    return ForwardingCatalog::commit(commits);
  }

  std::function<void()> before_commit;
  bool loses_requests = false;
};

struct Mode {
  int version;
  const char* writing;
};

class Racing : public testing::TestWithParam<Mode> {
 protected:
  Racing() {
    csv(mine, "CREATE NAMESPACE db");
    for (const char* name : {"t", "u"}) {
      csv(mine,
          std::format("CREATE TABLE db.{0} (id int, part string, n int) PARTITIONED BY (part) "
                      "TBLPROPERTIES ('format-version' = '{1}', 'write.delete.mode' = '{2}', "
                      "'write.update.mode' = '{2}', 'write.merge.mode' = '{2}');"
                      "INSERT INTO db.{0} VALUES (1, 'a', 0), (2, 'a', 0), (3, 'b', 0)",
                      name, GetParam().version, GetParam().writing));
    }
  }

  std::string rows(const std::string& table = "db.t") {
    const std::string text = csv(
        theirs, "SELECT string_agg(concat(id, part, n), ' ' ORDER BY id, n) AS r FROM " + table);
    return text.substr(2, text.size() - 3);
  }

  void meanwhile(std::string sql) {
    catalog->before_commit = [this, sql = std::move(sql)] { csv(theirs, sql); };
  }

  void isolate_by_snapshot() {
    for (const char* command : {"delete", "update", "merge"}) {
      csv(mine, std::format(
                    "ALTER TABLE db.t SET TBLPROPERTIES ('write.{}.isolation-level' = 'snapshot')",
                    command));
    }
  }

  std::string current_snapshot() const {
    return std::to_string(Catalog::open(folder.path()).load_table("db.t").current_snapshot()->id);
  }

  std::set<std::string> files() const {
    std::set<std::string> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "db")) {
      if (entry.is_regular_file()) paths.insert(entry.path());
    }
    return paths;
  }

  test::TempFolder folder;
  std::shared_ptr<InterruptedCatalog> catalog =
      std::make_shared<InterruptedCatalog>(Internals::backend(Catalog::open(folder.path())));
  std::vector<std::string> notices;
  Session mine{Internals::catalog(catalog),
               {.notice = [this](std::string_view notice) { notices.emplace_back(notice); }}};
  Session theirs{Catalog::open(folder.path())};
};

constexpr const char* kUpsert =
    "MERGE INTO db.t USING (VALUES (3), (4)) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = "
    "n + 1 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'c', 0)";

TEST_P(Racing, AStatementThatLosesRunsAgainAndReportsOnce) {
  notices.clear();
  meanwhile("UPDATE db.t SET n = n + 10 WHERE id = 1; INSERT INTO db.t VALUES (4, 'a', 0)");
  csv(mine, "UPDATE db.t SET n = n + 1 WHERE part = 'a'");
  EXPECT_EQ(rows(), "1a11 2a1 3b0 4a1");
  EXPECT_THAT(notices, ElementsAre("Updated 3 rows in db.t"));

  meanwhile("ALTER TABLE db.t ADD COLUMN extra int; UPDATE db.t SET extra = 7");
  csv(mine, "PREPARE p AS UPDATE db.t SET n = $1 WHERE id = 3; EXECUTE p(5)");
  EXPECT_EQ(csv(mine, "SELECT n, extra FROM db.t WHERE id = 3"), "n,extra\n5,7\n");
}

TEST_P(Racing, SerializableMergeInsertsAKeyOnce) {
  meanwhile(kUpsert);
  csv(mine, kUpsert);
  EXPECT_EQ(rows(), "1a0 2a0 3b2 4c1");
}

TEST_P(Racing, SnapshotIsolationMindsOnlyTheRowsThatItChanges) {
  isolate_by_snapshot();
  meanwhile("INSERT INTO db.t VALUES (4, 'd', 0)");
  csv(mine, kUpsert);
  EXPECT_EQ(csv(mine, "SELECT count(*) AS n FROM db.t WHERE id = 4"), "n\n2\n");

  csv(mine, "BEGIN; UPDATE db.t SET n = 5 WHERE id = 1");
  csv(theirs, "DELETE FROM db.t WHERE id = 1");
  EXPECT_FAILS(csv(mine, "COMMIT"), Conflict, current_snapshot());
}

TEST_P(Racing, AConflictNamesTheSnapshotAndTakesBackEveryTable) {
  std::set<std::string> expected = files();
  csv(mine, "BEGIN; DELETE FROM db.u WHERE id = 1; UPDATE db.t SET n = 1 WHERE part = 'a'");
  csv(mine, "CREATE TABLE db.v AS FROM db.t");
  const std::set<std::string> with_mine = files();
  csv(theirs, "INSERT INTO db.t VALUES (4, 'a', 0)");
  for (const std::string& path : files()) {
    if (!with_mine.contains(path)) expected.insert(path);
  }
  EXPECT_FAILS(csv(mine, "COMMIT"), Conflict, current_snapshot());
  EXPECT_FALSE(mine.in_transaction());
  EXPECT_EQ(rows(), "1a0 2a0 3b0 4a0");
  EXPECT_EQ(rows("db.u"), "1a0 2a0 3b0");
  EXPECT_EQ(files(), expected);
}

TEST_P(Racing, ACommitWithNoReplyIsNotCalledRolledBack) {
  csv(mine, "BEGIN; UPDATE db.t SET n = 1");
  const std::set<std::string> staged = files();
  catalog->loses_requests = true;
  try {
    csv(mine, "COMMIT");
    FAIL() << "it committed";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::CommitUnknown);
    EXPECT_THAT(error.what(), Not(testing::HasSubstr("rolled back")));
  }
  EXPECT_FALSE(mine.in_transaction());
  EXPECT_THAT(files(), testing::IsSupersetOf(staged));
}

TEST_P(Racing, ASnapshotsIdInANameKeepsItsRows) {
  const std::string name = "db.t.snapshot_id_" + current_snapshot();
  csv(mine, "DELETE FROM db.t WHERE id > 1");
  EXPECT_EQ(rows(name), "1a0 2a0 3b0");
  EXPECT_FAILS(csv(mine, "DELETE FROM " + name), Invalid, "can only be read");
}

TEST_P(Racing, ChangesThatAreApartBothCommit) {
  csv(mine, "BEGIN; UPDATE db.t SET n = 1 WHERE part = 'a'; INSERT INTO db.u VALUES (5, 'a', 0)");
  csv(theirs, "UPDATE db.t SET n = 2 WHERE part = 'b'; TRUNCATE db.u");
  EXPECT_EQ(rows(), "1a0 2a0 3b2");
  csv(mine, "COMMIT");
  EXPECT_EQ(rows(), "1a1 2a1 3b2");
  EXPECT_EQ(rows("db.u"), "5a0");
}

TEST_P(Racing, EveryScanOfTheTargetCounts) {
  const std::string update =
      "BEGIN; UPDATE db.t SET n = (SELECT count(*) FROM db.t WHERE part = 'b') WHERE part = 'a'";
  for (const char* change :
       {"INSERT INTO db.t VALUES (4, 'b', 0)", "DELETE FROM db.t WHERE id = 3"}) {
    csv(mine, update);
    csv(theirs, change);
    EXPECT_FAILS(csv(mine, "COMMIT"), Conflict, current_snapshot());
  }
  csv(mine, update);
  csv(theirs, "INSERT INTO db.t VALUES (5, 'c', 0)");
  csv(mine, "COMMIT");
  EXPECT_EQ(rows(), "1a1 2a1 4b0 5c0");
}

TEST_P(Racing, ATransactionSeesTheCatalogAsItWasAtBegin) {
  csv(mine, "BEGIN");
  csv(theirs, "TRUNCATE db.t; DROP TABLE db.u; CREATE TABLE db.late (id int)");
  EXPECT_EQ(csv(mine, "SELECT count(*) AS n FROM db.t, db.u"), "n\n9\n");
  EXPECT_FAILS(csv(mine, "FROM db.late"), NotFound, "late");
  EXPECT_THAT(csv(mine, "SHOW TABLES IN db"), Not(testing::HasSubstr("late")));
}

TEST_P(Racing, AnOverwriteNeverRunsAgainOnAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "7,z,0\n", 6), 6);
  close(ends[1]);
  meanwhile("INSERT INTO db.t VALUES (4, 'a', 0)");
  EXPECT_FAILS(
      csv(mine, std::format("INSERT OVERWRITE db.t FROM read_csv('/dev/fd/{}', auto_detect "
                            "= false, columns = {{id: int, part: text, n: int}})",
                            ends[0])),
      Conflict, "cannot be read a second time");
  close(ends[0]);
  EXPECT_EQ(rows(), "1a0 2a0 3b0 4a0");

  test::overwrite_file(folder / "rows.csv", "7,z,0\n");
  meanwhile("INSERT INTO db.t VALUES (5, 'a', 0)");
  csv(mine, std::format("INSERT OVERWRITE db.t FROM '{}'", folder / "rows.csv"));
  EXPECT_EQ(rows(), "7z0");
}

TEST_P(Racing, WhatFailsOrIsCancelledLeavesNoFile) {
  const std::set<std::string> before = files();
  catalog->before_commit = [&] { mine.cancel(); };
  EXPECT_FAILS(csv(mine, kUpsert), Cancelled, "cancelled");
  EXPECT_FAILS(csv(mine,
                   "MERGE INTO db.t USING range(200000) s(k) ON id = k WHEN MATCHED THEN DELETE "
                   "WHEN NOT MATCHED THEN INSERT (id) VALUES (if(k < 190000, k, error('late')))"),
               Invalid, "late");
  csv(mine, std::format("BEGIN; {}; DELETE FROM db.u WHERE id = 1; ROLLBACK", kUpsert));
  csv(mine, std::format("BEGIN; {}", kUpsert));
  catalog->before_commit = [&] { mine.cancel(); };
  EXPECT_FAILS(csv(mine, "COMMIT"), Cancelled, "rolled back");
  EXPECT_EQ(files(), before);

  csv(mine, std::format("BEGIN; {}", kUpsert));
  mine = Session(Catalog::open(folder.path()));
  EXPECT_EQ(notices.back(), "Rolled back the changes to db.t, as the session ended before COMMIT");
  EXPECT_EQ(files(), before);
}

TEST_P(Racing, ThreadsLoseNoUpdate) {
  const auto add = [](Session& session) {
    for (int i = 0; i < 5; ++i) csv(session, "UPDATE db.t SET n = n + 1 WHERE id = 1");
  };
  {
    const std::jthread other(add, std::ref(theirs));
    add(mine);
  }
  EXPECT_EQ(rows(), "1a10 2a0 3b0");
}

INSTANTIATE_TEST_SUITE_P(Sql, Racing,
                         testing::Values(Mode{2, "copy-on-write"}, Mode{2, "merge-on-read"},
                                         Mode{3, "merge-on-read"}));

}  // namespace
}  // namespace serac
