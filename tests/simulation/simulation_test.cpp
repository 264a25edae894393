// Writers and readers share tables while their storage, their catalog and their processes fail. A
// seed decides all that happens, so a failure can be repeated. checker.h says what must hold.

#include <gmock/gmock.h>

#include <iostream>
#include <map>
#include <string>

#include "commit/conflicts.h"
#include "commit/reachable_files.h"
#include "maintain/carry_over.h"
#include "simulation/checker.h"
#include "simulation/clients.h"

namespace serac::simulation {
namespace {

Sabotage current_sabotage = Sabotage::None;

}  // namespace

// The linker sends Serac's calls of these functions here: see tests/CMakeLists.txt.
decltype(check_for_conflicts) real_check asm("__real_" SERAC_CONFLICT_CHECK);
decltype(check_for_conflicts) wrapped_check asm("__wrap_" SERAC_CONFLICT_CHECK);
decltype(find_copies) real_find asm("__real_" SERAC_CARRY_OVER);
decltype(find_copies) wrapped_find asm("__wrap_" SERAC_CARRY_OVER);
void real_subtract(ReachableFiles*, const ReachableFiles&) asm("__real_" SERAC_SUBTRACT);
void wrapped_subtract(ReachableFiles*, const ReachableFiles&) asm("__wrap_" SERAC_SUBTRACT);

void wrapped_find(const ScanSource& source, const RewrittenGroup& group, std::vector<ScanTask> rows,
                  FilePositions& found) {
  if (current_sabotage != Sabotage::NoCarryOver) real_find(source, group, std::move(rows), found);
}

void wrapped_subtract(ReachableFiles* files, const ReachableFiles& other) {
  if (current_sabotage != Sabotage::ExpiryIgnoresWhatStays) real_subtract(files, other);
}

void wrapped_check(const SnapshotEdit& edit, const TableMetadata& then, const TableState& now) {
  if (current_sabotage != Sabotage::NoConflictCheck) real_check(edit, then, now);
}

namespace {

History simulate(uint64_t seed, Sabotage sabotage = Sabotage::None) {
  test::keep_temp_folders_in_memory();
  current_sabotage = sabotage;
  World world(seed, sabotage);
  run_clients(world);
  try {
    if (world.scheduler.has_deadlocked()) throw test::Violation("the writers deadlocked");
    check_history(world.history, world.disk);
  } catch (const test::Violation& violation) {
    throw test::Violation(world.history.to_string() + "Violation: " + violation.what());
  }
  return world.history;
}

using Tally = std::map<std::string, int64_t>;

void count_events(const History& history, Tally& tally) {
  for (const Operation& operation : history.operations) {
    for (const std::string& fault : operation.faults) ++tally[fault];
    for (const Error& error : operation.errors) {
      if (error.kind() == ErrorKind::Conflict) ++tally["conflict"];
    }
    for (const Statement& statement : operation.statements) {
      if (statement.verb != Verb::RemoveOrphans || !statement.result) continue;
      tally["orphan removed"] += statement.result->deleted;
    }
  }
  for (size_t place = 1; place < history.versions.size(); ++place) {
    const Operation& operation = history.operations[history.versions[place].operation];
    ++tally["commit"];
    if (operation.outcome == Outcome::Unknown) ++tally["commit, unacknowledged"];
    if (operation.last_read.value_or(place) + 1 < place) ++tally["commit, overtaken"];
    if (operation.first_read != operation.last_read) ++tally["commit, run again"];
    const auto& statements = operation.statements;
    if (statements.front().table != statements.back().table) ++tally["commit, of two tables"];
    for (const Statement& statement : statements) ++tally[std::string(name_of(statement.verb))];
  }
}

TEST(Simulation, LosesAndRevivesNothing) {
  constexpr int64_t kSeeds = 150;
  Tally tally;
  const int64_t passed =
      test::for_each_seed(kSeeds, [&](uint64_t seed) { count_events(simulate(seed), tally); });
  std::cout << passed << " seeds passed, with " << tally["commit"] << " commits\n";
  if (passed < kSeeds) return;

  // It would prove little if nothing were committed, or nothing went wrong.
  std::vector<std::string> events{
      "conflict",          "commit, unacknowledged", "commit, overtaken",
      "commit, run again", "commit, of two tables",  "lost request",
      "lost reply",        "lost refusal",           "late landing",
      "late refusal",      "crash after commit",     "power cut after commit",
      "orphan removed"};
  for (int verb = 0; verb <= std::to_underlying(Verb::Expire); ++verb) {
    events.emplace_back(name_of(static_cast<Verb>(verb)));
  }
  for (const std::string fault : {"failure", "crash", "power cut"}) {
    for (const char* call :
         {"open", "read", "create", "write", "close", "sync", "remove", "find_table"}) {
      events.push_back(fault + " at " + call);
    }
  }
  for (const std::string& event : events) EXPECT_GT(tally[event], 0) << event;
  EXPECT_GT(tally["commit"], 10 * passed);
}

TEST(Simulation, RepeatsItself) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    const History first = simulate(seed);
    const History second = simulate(seed);
    EXPECT_EQ(first.to_string(), second.to_string());
    EXPECT_EQ(first.versions.back().metadata_files, second.versions.back().metadata_files);
    EXPECT_EQ(first.versions.back().time, second.versions.back().time);
  }
}

/// Whether some seed that is sound otherwise gets this verdict with the sabotage.
bool is_caught(Sabotage sabotage, const std::string& verdict) {
  for (uint64_t seed = 1; seed <= 300; ++seed) {
    try {
      simulate(seed, sabotage);
    } catch (const test::Violation& violation) {
      const std::string_view report = violation.what();
      if (!report.substr(report.rfind("Violation: ")).contains(verdict)) continue;
      simulate(seed);
      return true;
    }
  }
  return false;
}

TEST(Sabotage, AMissingConflictCheckIsCaught) {
  EXPECT_TRUE(is_caught(Sabotage::NoConflictCheck, "wrong rows in snapshot"));
  EXPECT_TRUE(is_caught(Sabotage::NoConflictCheck, "a row that another writer had changed"));
}

TEST(Sabotage, ACatalogThatIgnoresRequirementsIsCaught) {
  EXPECT_TRUE(is_caught(Sabotage::NoRequirements, "has the wrong parent"));
}

TEST(Sabotage, ACompactionThatDropsNewDeletesIsCaught) {
  EXPECT_TRUE(is_caught(Sabotage::NoCarryOver, "wrong rows in snapshot"));
}

TEST(Sabotage, AnExpiryThatDeletesLiveFilesIsCaught) {
  EXPECT_TRUE(is_caught(Sabotage::ExpiryIgnoresWhatStays, "a live file was deleted"));
}

TEST(Sabotage, ADroppedSyncIsCaught) {
  EXPECT_TRUE(is_caught(Sabotage::NoSyncOfDataFiles, "a file was not durable"));
  EXPECT_TRUE(is_caught(Sabotage::NoSyncOfDataFolders, "a file was not durable"));
}

TEST(Sabotage, ALostReplyTakenForAFailureIsCaught) {
  EXPECT_TRUE(is_caught(Sabotage::UnknownTakenForFailed, "was committed, though it failed"));
}

}  // namespace
}  // namespace serac::simulation
