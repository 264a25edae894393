#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "simulation/ingest_scenario.h"
#include "simulation/world.h"

namespace serac::simulation {

/// What an operation of an ingest job was.
struct JobCall {
  enum class Kind : uint8_t { Start, Resume, Commit, Finish };

  Kind kind = Kind::Start;
  /// Each start of a job is another copy.
  int64_t copy = 0;
  std::set<int32_t> partitions{};
  bool was_fenced = false;
};

/// A world in which jobs read a topic into a table.
struct IngestRun {
  IngestRun(uint64_t seed, Sabotage sabotage) : world(seed, sabotage), scenario(world.dice) {}

  World world;
  const Scenario scenario;
  /// By the operation's number.
  std::map<size_t, JobCall> calls;
  int64_t copies = 0;
  /// How often each thing of note has happened.
  std::map<std::string, int64_t> events;
};

}  // namespace serac::simulation
