#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <format>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "serac/session.h"
#include "sql/csv.h"
#include "support/errors.h"
#include "support/folders.h"
#include "support/forwarding_catalog.h"
#include "table/internals.h"

namespace serac {
namespace {

using testing::HasSubstr;

/// A session that tells the last notice of what it runs.
class NotedSession {
 public:
  explicit NotedSession(const Catalog& catalog)
      : session_(catalog, {.notice = [this](std::string_view text) { notice_ = text; }}) {}

  std::string notice_of(const std::string& sql) {
    notice_.clear();
    csv(session_, sql);
    return notice_;
  }

  /// As text, in which -0.0 differs from 0.0 and a double has all its digits.
  std::vector<std::string> sorted_rows(const std::string& query) {
    std::vector<std::string> lines = split(csv(session_, query), '\n');
    std::ranges::sort(lines);
    return lines;
  }

 private:
  std::string notice_;
  Session session_;
};

constexpr std::array kIncrementalQueries{
    "SELECT * FROM db.t WHERE n > 0",
    "SELECT g, x, [n % 2] AS parity, {x: x} AS box FROM db.t",
    "SELECT upper(g) AS name, unnest([n, 1]) AS item FROM db.positive",
    "SELECT g, count(*) AS c, sum(n) AS s, count(n) AS cn, avg(n) AS a FROM db.t GROUP BY g",
    "SELECT sum(price) AS s, g, n % 2 AS odd FROM db.t WHERE id % 5 > 0 GROUP BY ALL",
    "SELECT abs(x) AS size, avg(price) AS a, count(*) FILTER (n < 0) AS c FROM db.t GROUP BY 1",
    "SELECT g, sum(x) AS s, avg(x) AS a FROM db.t GROUP BY g",
    "SELECT g, round(sum(n) / count(*), 2) AS r FROM db.positive GROUP BY g HAVING count(*) > 2",
    "SELECT count(*) AS c, sum(n) AS s, avg(price) AS a FROM db.t WHERE g = 'a'",
    "SELECT sum(n) AS s FROM db.t HAVING s > 0",
    "SELECT g FROM db.t GROUP BY g",
};

/// Few distinct values, so that rows repeat, groups vanish and sums cancel. The doubles add up
/// exactly in any order.
class RandomChanges {
 public:
  explicit RandomChanges(unsigned seed) : random_(seed) {}

  std::string insert() {
    std::vector<std::string> rows(1 + below(8));
    for (std::string& row : rows) {
      row = std::format("({}, {}, {}, {}, {})", below(12), group(), number(), price(), real());
    }
    return "INSERT INTO db.t VALUES " + join(rows, ", ");
  }

  std::string any() {
    switch (below(12)) {
      case 0: return "DELETE FROM db.t WHERE " + condition();
      case 1: return "DELETE FROM db.t WHERE g IS NOT DISTINCT FROM " + group();
      case 2: return std::format("UPDATE db.t SET g = {} WHERE {}", group(), condition());
      case 3: return std::format("UPDATE db.t SET n = {} WHERE {}", number(), condition());
      case 4: return std::format("UPDATE db.t SET x = {} WHERE {}", real(), condition());
      case 5: return "UPDATE db.t SET x = -x WHERE x = 0";
      case 6: return "INSERT INTO db.t FROM db.t WHERE " + condition();
      case 7:
        return "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))";
      default: return insert();
    }
  }

  size_t below(size_t limit) { return random_() % limit; }

 private:
  std::string one_of(const std::vector<std::string>& texts) { return texts[below(texts.size())]; }
  std::string group() { return one_of({"'a'", "'b'", "''", "'NULL'", "NULL"}); }
  std::string number() { return one_of({"-1", "0", "1", "1", "4611686018427387905", "NULL"}); }
  std::string price() { return one_of({"0.10", "-0.10", "19.99", "NULL"}); }
  std::string real() {
    return one_of({"'0'", "'0'", "'-0'", "'0.5'", "'-2'", "'inf'", "NULL", "NULL"}) + "::double";
  }
  std::string condition() { return std::format("id % {} = {}", 2 + below(4), below(2)); }

  std::mt19937 random_;
};

class RandomRefreshes : public testing::TestWithParam<unsigned> {};

TEST_P(RandomRefreshes, EqualRecomputation) {
  constexpr int kRounds = 6;
  const unsigned seed = GetParam();
  const test::TempFolder folder;
  NotedSession session(Catalog::open(folder.path()));
  RandomChanges changes(seed);
  const std::string properties = std::format(
      "TBLPROPERTIES ('format-version' = '{0}', 'write.delete.mode' = '{1}', "
      "'write.update.mode' = '{1}', 'write.merge.mode' = '{1}', "
      "'serac.materialized-view.max-tally-bytes' = '{2}')",
      2 + seed / 2 % 2, (seed + seed / 2) % 2 == 0 ? "copy-on-write" : "merge-on-read",
      seed % 2 == 0 ? "0" : "1MB");
  session.notice_of(std::format(
      "CREATE NAMESPACE db; CREATE TABLE db.t (id int, g string, n bigint, price decimal(9, 2), "
      "x double) {}; CREATE VIEW db.positive AS SELECT g, n FROM db.t WHERE price > 0; {}",
      properties, changes.insert()));
  for (size_t i = 0; i < kIncrementalQueries.size(); ++i) {
    session.notice_of(std::format("CREATE MATERIALIZED VIEW db.v{} {} AS {}", i, properties,
                                  kIncrementalQueries[i]));
  }

  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::string> statements{changes.insert()};
    for (size_t more = changes.below(4); more > 0; --more) statements.push_back(changes.any());
    SCOPED_TRACE(join(statements, "; "));
    session.notice_of(join(statements, "; "));
    for (size_t i = 0; i < kIncrementalQueries.size(); ++i) {
      SCOPED_TRACE(kIncrementalQueries[i]);
      ASSERT_THAT(session.notice_of(std::format("REFRESH MATERIALIZED VIEW db.v{}", i)),
                  HasSubstr("incrementally"));
      ASSERT_EQ(session.sorted_rows(std::format("FROM db.v{}", i)),
                session.sorted_rows(kIncrementalQueries[i]));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomRefreshes, testing::Range(0U, 4U));

/// Lets a test act once a refresh has done its work, and before it commits.
class OvertakenCatalog : public test::ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token& stop) override {
    if (before_commit) std::exchange(before_commit, nullptr)();
    return ForwardingCatalog::take_turn(id, stop);
  }

  std::function<void()> before_commit;
};

class RacingRefreshes : public testing::Test {
 protected:
  RacingRefreshes() {
    mine.notice_of(
        "CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 1 AS n;"
        "CREATE MATERIALIZED VIEW db.v AS FROM db.t WHERE n > 0; INSERT INTO db.t VALUES (2)");
  }

  std::string refresh_overtaken_by(const std::string& sql) {
    overtaken->before_commit = [&] { theirs.notice_of(sql); };
    std::string notice = mine.notice_of(kRefresh);
    EXPECT_EQ(mine.sorted_rows("FROM db.v"), mine.sorted_rows("FROM db.t WHERE n > 0"));
    return notice;
  }

  static constexpr const char* kRefresh = "REFRESH MATERIALIZED VIEW db.v";

  test::TempFolder folder;
  Catalog catalog = Catalog::open(folder.path());
  std::shared_ptr<OvertakenCatalog> overtaken =
      std::make_shared<OvertakenCatalog>(Internals::backend(catalog));
  NotedSession mine{Internals::catalog(overtaken)};
  NotedSession theirs{catalog};
};

TEST_F(RacingRefreshes, ApplyChangesOnce) {
  EXPECT_THAT(refresh_overtaken_by(kRefresh), HasSubstr("up to date"));
}

TEST_F(RacingRefreshes, NoticeAnotherWriterOfTheResult) {
  EXPECT_THAT(refresh_overtaken_by("INSERT INTO db.v VALUES (9)"), HasSubstr("Recomputed"));
}

TEST_F(RacingRefreshes, NoticeAColumnOfTheResultThatWasAddedAgain) {
  EXPECT_THAT(
      refresh_overtaken_by("ALTER TABLE db.v ADD COLUMN m int; ALTER TABLE db.v DROP COLUMN n;"
                           "ALTER TABLE db.v RENAME COLUMN m TO n"),
      HasSubstr("Recomputed"));
}

TEST_F(RacingRefreshes, FollowACompactionOfTheResult) {
  EXPECT_THAT(refresh_overtaken_by(
                  "CALL system.rewrite_data_files('db.v', options => map('rewrite-all', 'true'))"),
              HasSubstr("incrementally"));
  EXPECT_THAT(mine.notice_of(kRefresh), HasSubstr("up to date"));
}

TEST_F(RacingRefreshes, FailAtCommitInsideATransaction) {
  mine.notice_of(std::format("BEGIN; {}", kRefresh));
  theirs.notice_of(kRefresh);
  EXPECT_FAILS(mine.notice_of("COMMIT"), Conflict, "another writer refreshed");
  EXPECT_EQ(mine.sorted_rows("FROM db.v"), mine.sorted_rows("FROM db.t"));
}

}  // namespace
}  // namespace serac
