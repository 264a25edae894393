#include <gmock/gmock.h>

#include <format>

#include "serac/alteration.h"
#include "serac/ingest.h"
#include "serac/maintenance.h"
#include "support/changing_table.h"
#include "support/interrupted_catalog.h"

namespace serac::test {
namespace {

using testing::ElementsAre;

std::string event(char op, int id, int version) {
  return std::format(R"({{"op": "{}", "{}": {{"id": {}, "v": {}}}}})"
                     "\n",
                     op, op == 'd' ? "before" : "after", id, version);
}

/// Lets a rival commit between a job's work and its commit.
class IngestRaces : public ChangingTable {
 protected:
  /// Each call reads a file of its own.
  void run(const Catalog& catalog, const std::string& events) {
    const std::string file = warehouse_.folder / std::format("{}.jsonl", ++files_);
    overwrite_file(file, events);
    IngestOptions options{.from = file, .into = "db.t", .format = InputFormat::Debezium};
    options.key = {"id"};
    options.order_by = "v";
    options.upkeep = false;
    options.dead_letters = "db.rejected";
    // The first line that it logs follows its claim.
    options.log = [&](std::string_view line) {
      if (line.starts_with("Reading") && rival_) {
        interrupted_->before_commit = std::exchange(rival_, nullptr);
      }
      repeats_ += line.starts_with("Committing again") ? 1 : 0;
    };
    ingest(catalog, options);
  }
  void run(const std::string& events) { run(catalog_, events); }
  void race(const std::string& events, std::function<void()> rival) {
    rival_ = std::move(rival);
    run(Internals::catalog(interrupted_), events);
  }

  std::shared_ptr<InterruptedCatalog> interrupted_ =
      std::make_shared<InterruptedCatalog>(warehouse_.catalog);
  std::function<void()> rival_;
  int files_ = 0;
  int repeats_ = 0;
};

TEST_F(IngestRaces, ACompactionOrARivalInsertOnlyMovesItsDeletes) {
  run(event('c', 1, 1) + event('c', 2, 1));
  race(event('u', 1, 2) + event('c', 3, 2), [&] {
    Table handle = table();
    handle.append(rows("[[3, 1], [4, 1]]"));
    rewrite_data_files(handle, {.options = {{"rewrite-all", "true"}}});
  });
  EXPECT_THAT(lines(), ElementsAre("1 2", "2 1", "3 2", "4 1"));
  EXPECT_EQ(repeats_, 0);
}

TEST_F(IngestRaces, AChangeThatARivalMakesStaleLoses) {
  run(event('c', 1, 1) + event('c', 2, 1));
  race(event('u', 1, 2), [&] { run(event('u', 1, 3)); });
  race(event('u', 2, 2), [&] { run(event('d', 2, 3)); });
  EXPECT_THAT(lines(), ElementsAre("1 3"));
  EXPECT_EQ(repeats_, 2);
}

TEST_F(IngestRaces, TheLoserOfACreationLeavesTheWinnersDeletedKeys) {
  race(event('c', 1, 1) + event('d', 8, 5), [&] { run(event('c', 2, 1) + event('d', 9, 5)); });
  run(event('c', 8, 4) + event('c', 9, 4));
  EXPECT_THAT(lines(), ElementsAre("1 1", "2 1"));
}

// The rival runs as the dead letter is committed, after the job has read the table.
TEST_F(IngestRaces, JobsThatBothAddTheOrderingColumnKeepEachOthersDeletedKeys) {
  create("id long", {});
  const std::string wider = R"({"op": "c", "after": {"id": 1, "note": 7, "v": 1}})";
  race("{oops\n" + wider + "\n" + event('d', 8, 5),
       [&] { run(event('c', 2, 1) + event('d', 9, 5)); });
  run(event('c', 8, 4) + event('c', 9, 4));
  EXPECT_THAT(lines(), ElementsAre("1 1 7", "2 1 null"));
}

TEST_F(IngestRaces, ARivalsNewColumnMakesItDecodeAgain) {
  run(event('c', 1, 1));
  race(R"({"op": "u", "after": {"id": 1, "v": 2, "note": 7}})",
       [&] { table().alter({AddColumn{"note", Type{TypeId::String}}}); });
  EXPECT_EQ(table().schema().fields[2].type.id, TypeId::String);
  EXPECT_THAT(lines(), ElementsAre("1 2 7"));
}

}  // namespace
}  // namespace serac::test
