// Jobs read a topic into a table, beside upkeep and other writers, under the simulation's faults.
// ingest_checker.h says what must hold.

#include <gtest/gtest.h>

#include <iostream>
#include <map>
#include <string>

#include "simulation/ingest_checker.h"
#include "simulation/ingest_clients.h"

namespace serac::simulation {
namespace {

using Events = std::map<std::string, int64_t>;

void add_events(const IngestRun& run, Events& events) {
  for (const auto& [event, count] : run.events) events[event] += count;
  const History& history = run.world.history;
  for (const auto& [number, call] : run.calls) {
    for (const std::string& fault : history.operations[number].faults) ++events[fault];
  }
  for (size_t place = 1; place < history.versions.size(); ++place) {
    for (const Statement& statement :
         history.operations[history.versions[place].operation].statements) {
      ++events[std::string(name_of(statement.verb))];
    }
  }
  const Scenario& scenario = run.scenario;
  ++events[!scenario.is_keyed             ? "appends"
           : scenario.equality_deletes    ? "equality deletes"
           : scenario.format_version == 2 ? "position deletes"
                                          : "deletion vectors"];
}

/// Returns the story of the run.
std::string simulate_ingest(uint64_t seed, Events& events, Sabotage sabotage = Sabotage::None) {
  test::keep_temp_folders_in_memory();
  IngestRun run(seed, sabotage);
  run_ingest_clients(run);
  const std::string story = run.scenario.to_string() + run.world.history.to_string();
  try {
    if (run.world.scheduler.has_deadlocked()) throw test::Violation("the writers deadlocked");
    check_ingest(run);
  } catch (const test::Violation& violation) {
    throw test::Violation(story + "Violation: " + violation.what());
  }
  add_events(run, events);
  return story + run.world.history.versions.back().metadata_files.at(kIngestTable);
}

TEST(IngestSimulation, TakesEachRecordOnce) {
  constexpr int64_t kSeeds = 40;
  Events events;
  const int64_t passed =
      test::for_each_seed(kSeeds, [&](uint64_t seed) { simulate_ingest(seed, events); });
  std::cout << passed << " seeds passed, with " << events["snapshot of a job"]
            << " snapshots of jobs\n";
  if (passed < kSeeds) return;

  // It would prove little if nothing went wrong, or nothing got in a job's way.
  for (const char* event : {"appends",
                            "position deletes",
                            "deletion vectors",
                            "equality deletes",
                            "stale change",
                            "spilled index",
                            "split topic",
                            "fenced",
                            "offsets moved",
                            "restart",
                            "idle partition passed",
                            "file compacted by upkeep",
                            "expire",
                            "roll back",
                            "upsert",
                            "delete keys",
                            "lost request",
                            "lost reply",
                            "late landing",
                            "crash after commit",
                            "power cut after commit",
                            "failure at write",
                            "crash at sync",
                            "power cut at sync"}) {
    EXPECT_GT(events[event], 0) << event;
  }
}

TEST(IngestSimulation, RepeatsItself) {
  Events events;
  for (uint64_t seed = 1; seed <= 2; ++seed) {
    EXPECT_EQ(simulate_ingest(seed, events), simulate_ingest(seed, events));
  }
}

/// Whether some seed that is sound otherwise gets this verdict with the sabotage.
bool ingest_catches(Sabotage sabotage, const std::string& verdict) {
  Events events;
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    try {
      simulate_ingest(seed, events, sabotage);
    } catch (const test::Violation& violation) {
      const std::string_view report = violation.what();
      if (!report.substr(report.rfind("Violation: ")).contains(verdict)) continue;
      simulate_ingest(seed, events);
      return true;
    }
  }
  return false;
}

TEST(IngestSabotage, OffsetsThatAreNotRecordedAreCaught) {
  EXPECT_TRUE(ingest_catches(Sabotage::OffsetsNotRecorded, "wrong rows in snapshot"));
}

TEST(IngestSabotage, OffsetsThatAreNotCheckedAreCaught) {
  EXPECT_TRUE(ingest_catches(Sabotage::OffsetsNotChecked, "wrong rows in snapshot"));
}

TEST(IngestSabotage, ACopyThatIsNotFencedOffIsCaught) {
  EXPECT_TRUE(ingest_catches(Sabotage::CopiesShareAToken, "a fenced job committed"));
}

TEST(IngestSabotage, ADroppedSyncIsCaught) {
  EXPECT_TRUE(ingest_catches(Sabotage::NoSyncOfDataFiles, ".parquet"));
}

}  // namespace
}  // namespace serac::simulation
