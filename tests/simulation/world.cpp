#include "simulation/world.h"

#include <utility>

#include "base/error.h"
#include "catalog/config/open_catalog.h"
#include "simulation/faulty_catalog.h"
#include "table/internals.h"

namespace serac::simulation {

World::World(uint64_t seed, Sabotage given_sabotage)
    : sabotage(given_sabotage),
      dice(seed),
      switch_rarity(dice.pick({2, 8, 30, 100})),
      fault_rarity(dice.pick({0, 60, 200, 200, 800})),
      commit_fault_rarity(dice.pick({0, 3, 8, 8})),
      catalog_rows(warehouse / "catalog.db") {
  Catalog::open(warehouse.path(), runtime_settings()).create_namespace("db");
}

void World::watch_catalog(size_t operation) {
  Version version{.operation = operation, .time = now};
  for (Properties& row : catalog_rows.query("SELECT * FROM iceberg_tables")) {
    version.metadata_files[row["table_namespace"] + '.' + row["table_name"]] =
        row["metadata_location"];
  }
  if (version.metadata_files != history.versions.back().metadata_files) {
    history.versions.push_back(std::move(version));
  }
}

Catalog Process::open_catalog(bool queues, Properties settings) {
  constexpr int64_t kStartMs = 1'800'000'000'000;
  World& world = world_;
  const auto runtime = std::make_shared<Runtime>(std::move(settings));
  const int64_t skew = queues ? 0 : world.dice.between(-5000, 5000);
  runtime->now_ms = [&world, skew] { return kStartMs + world.now + skew; };
  runtime->random = [&world] { return world.dice.bits(); };
  runtime->sleep = [&world](int64_t ms) {
    world.now += ms;
    world.scheduler.yield();
  };
  const Context context{runtime, disk_io(world.disk, shared_from_this())};
  return Internals::catalog(faulty_catalog(open_embedded_catalog(world.warehouse.path(), context),
                                           shared_from_this(), queues));
}

Operation& Process::perform(const std::function<void(Operation&)>& work) {
  auto& operations = world_.history.operations;
  Operation& operation = operations.emplace_back(Operation{.number = operations.size()});
  operation.began_at = world_.newest_version();
  const auto under_way = world_.under_way.emplace(operation.number, world_.now);
  work_on(operation);
  try {
    work(operation);
    operation.outcome = Outcome::Acknowledged;
  } catch (const Error& error) {
    operation.errors.push_back(error);
    if (error.kind() != ErrorKind::CommitUnknown) operation.outcome = Outcome::Failed;
  } catch (const std::exception& error) {
    operation.errors.emplace_back(ErrorKind::Corrupt, error.what());
  }
  world_.under_way.erase(under_way);
  // The dead tell nobody.
  if (!is_alive()) operation.outcome = Outcome::Unknown;
  operation.ended_at = world_.newest_version();
  return operation;
}

void Process::before(std::string_view call) {
  check_is_alive();
  if (world_.dice.one_in(world_.switch_rarity)) world_.scheduler.yield();
  check_is_alive();
  ++world_.now;
  if (world_.dice.one_in(world_.fault_rarity)) strike(std::format("at {}", call), false);
}

void Process::strike(std::string_view when, bool is_fatal) {
  std::string_view fault = "failure";
  if (is_fatal || world_.dice.one_in(2)) {
    has_crashed_ = true;
    fault = "crash";
  }
  if (has_crashed_ && world_.dice.one_in(3)) {
    ++world_.power_cuts;
    world_.disk.cut_power(world_.dice);
    fault = "power cut";
  }
  operation_->faults.push_back(std::format("{} {}", fault, when));
  fail(ErrorKind::Io, "injected {}", operation_->faults.back());
}

void Process::check_is_alive() const {
  if (is_alive()) return;
  if (operation_->faults.empty()) operation_->faults.emplace_back("power cut elsewhere");
  fail(ErrorKind::Io, "injected death");
}

bool Process::really_syncs(const std::string& path) const {
  if (world_.sabotage == Sabotage::NoSyncOfDataFiles) return !path.ends_with(".parquet");
  return world_.sabotage != Sabotage::NoSyncOfDataFolders || !path.ends_with("/data");
}

Properties runtime_settings() {
  return {
      {"serac.threads", "1"}, {"serac.memory-limit", "256MiB"}, {"serac.orphans.min-age-ms", "0"}};
}

}  // namespace serac::simulation
