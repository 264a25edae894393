#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "catalog/sql/sqlite.h"
#include "serac/catalog.h"
#include "simulation/disk.h"
#include "simulation/history.h"
#include "simulation/scheduler.h"
#include "support/folders.h"

namespace serac::simulation {

/// A safeguard to take away, in order to show that the checker notices.
enum class Sabotage : uint8_t {
  None,
  NoConflictCheck,
  NoRequirements,
  NoSyncOfDataFiles,
  NoSyncOfDataFolders,
  UnknownTakenForFailed,
  NoCarryOver,
  ExpiryIgnoresWhatStays,
  OffsetsNotRecorded,
  OffsetsNotChecked,
  CopiesShareAToken,
};

/// One run: a disk in memory, the real embedded catalog, and all that has happened to them.
struct World {
  World(uint64_t seed, Sabotage given_sabotage);

  /// Adds a version to the history if the catalog's rows have changed.
  void watch_catalog(size_t operation);
  size_t newest_version() const { return history.versions.size() - 1; }

  const Sabotage sabotage;
  test::Dice dice;
  /// One in so many calls gives way to another process, or meets a fault.
  const int64_t switch_rarity;
  int64_t fault_rarity;
  int64_t commit_fault_rarity;

  const test::TempFolder warehouse;
  Sqlite catalog_rows;
  Disk disk;
  History history;
  /// In milliseconds. Each call takes one.
  int64_t now = 0;
  int64_t power_cuts = 0;
  int64_t statements = 0;
  /// When each operation began that may yet commit. Orphan removal has to spare their files.
  std::multimap<size_t, int64_t> under_way;
  /// Tickets by table. The first has the turn.
  std::map<std::string, std::deque<int64_t>> queues;
  Scheduler scheduler{dice};
};

/// Serac's settings, for one thread and a small cache.
Properties runtime_settings();

/// A program that uses Serac, from its start until it crashes or the power fails. After that, all
/// its calls throw and do nothing.
class Process final : public DiskUser, public std::enable_shared_from_this<Process> {
 public:
  explicit Process(World& world) : world_(world), power_cuts_at_start_(world.power_cuts) {}

  /// With its own runtime. One that does not queue acts as if on another machine.
  Catalog open_catalog(bool queues, Properties settings = runtime_settings());

  World& world() const { return world_; }
  Operation& operation() const { return *operation_; }
  void work_on(Operation& operation) { operation_ = &operation; }
  /// Adds an operation to the history, does its work, and notes how that ended.
  Operation& perform(const std::function<void(Operation&)>& work);

  /// Lets others run, and then may fail the call, crash or cut the power.
  void before(std::string_view call) override;
  /// Does one of those three, or with `is_fatal` one of the last two, and throws.
  [[noreturn]] void strike(std::string_view when, bool is_fatal);
  void check_is_alive() const;

  bool is_alive() const override {
    return !has_crashed_ && world_.power_cuts == power_cuts_at_start_;
  }
  size_t operation_number() const override { return operation_->number; }
  int64_t now() const override { return world_.now; }
  bool really_syncs(const std::string& path) const override;

 private:
  World& world_;
  const int64_t power_cuts_at_start_;
  bool has_crashed_ = false;
  Operation* operation_ = nullptr;
};

}  // namespace serac::simulation
