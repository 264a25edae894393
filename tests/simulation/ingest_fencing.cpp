#include "simulation/ingest_fencing.h"

#include <algorithm>
#include <format>

namespace serac::simulation {
namespace {

std::string table_file_in(const Version& version) {
  const auto file = version.metadata_files.find(kIngestTable);
  return file == version.metadata_files.end() ? "" : file->second;
}

/// Which copies have their partitions, and which have lost them.
class Claims {
 public:
  /// For a call that has changed the table.
  void note_landing(const JobCall& call, size_t operation) {
    if (call.kind == JobCall::Kind::Finish) return void(holders_.erase(call.copy));
    if (call.kind != JobCall::Kind::Start && is_shut_out(call)) {
      throw test::Violation(std::format("a fenced job committed, in operation {}", operation));
    }
    take_over(call);
  }

  void take_over(const JobCall& call) {
    for (const int64_t rival : rivals_of(call)) {
      holders_.erase(rival);
      displaced_.insert(rival);
    }
    holders_[call.copy] = call.partitions;
  }

  /// Copies that start before the table exists have no claim, and the first to commit wins.
  bool is_shut_out(const JobCall& call) const {
    return displaced_.contains(call.copy) || !rivals_of(call).empty();
  }

 private:
  std::vector<int64_t> rivals_of(const JobCall& call) const {
    std::vector<int64_t> rivals;
    for (const auto& [copy, partitions] : holders_) {
      const bool overlaps =
          std::ranges::find_first_of(partitions, call.partitions) != partitions.end();
      if (copy != call.copy && overlaps) rivals.push_back(copy);
    }
    return rivals;
  }

  std::map<int64_t, std::set<int32_t>> holders_;
  std::set<int64_t> displaced_;
};

}  // namespace

void check_fencing(const IngestRun& run) {
  const History& history = run.world.history;
  // One for each version.
  std::vector<Claims> claims(1);
  std::set<size_t> landed;
  for (size_t place = 1; place < history.versions.size(); ++place) {
    Claims now = claims.back();
    const Version& version = history.versions[place];
    if (run.calls.contains(version.operation) &&
        table_file_in(version) != table_file_in(history.versions[place - 1])) {
      now.note_landing(run.calls.at(version.operation), version.operation);
      landed.insert(version.operation);
    }
    // A start on a table that exists takes over, whether or not it writes anything.
    for (const auto& [number, call] : run.calls) {
      const Operation& operation = history.operations[number];
      if (call.kind == JobCall::Kind::Start && operation.ended_at == place &&
          operation.outcome == Outcome::Acknowledged && !landed.contains(number) &&
          !table_file_in(history.versions[operation.began_at]).empty()) {
        now.take_over(call);
      }
    }
    claims.push_back(std::move(now));
  }
  for (const auto& [number, call] : run.calls) {
    if (!call.was_fenced) continue;
    const Operation& operation = history.operations[number];
    if (std::none_of(&claims[operation.began_at], &claims[operation.ended_at] + 1,
                     [&](const Claims& then) { return then.is_shut_out(call); })) {
      throw test::Violation(std::format("operation {} was fenced off by nobody", number));
    }
  }
}

}  // namespace serac::simulation
