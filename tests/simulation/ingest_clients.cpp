#include "simulation/ingest_clients.h"

#include <array>
#include <utility>

#include "ingest/upkeep_plan.h"
#include "maintain/rewrites.h"
#include "simulation/ingest_job.h"
#include "simulation/maintenance.h"
#include "simulation/statements.h"
#include "support/forwarding_catalog.h"
#include "table/internals.h"

namespace serac::simulation {
namespace {

/// Makes snapshots that inherit nothing, as another engine's do.
class ForeignCatalog final : public test::ForwardingCatalog {
 public:
  using ForwardingCatalog::ForwardingCatalog;

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    std::vector<TableCommit> requests(commits.begin(), commits.end());
    for (TableUpdate& change : requests.at(0).updates) {
      if (auto* added = std::get_if<update::AddSnapshot>(&change)) {
        std::erase_if(added->snapshot.summary,
                      [](const auto& entry) { return entry.first.starts_with("serac."); });
      }
    }
    return ForwardingCatalog::commit(requests);
  }
};

/// Whoever works on the tables beside the jobs.
class Neighbour {
 public:
  explicit Neighbour(IngestRun& run) : run_(run), scenario_(run.scenario), dice_(run.world.dice) {}

  void create_table() {
    act([&](Operation& operation) {
      Schema schema = Schema::parse("k long not null, p long, v long, at timestamptz");
      if (scenario_.is_keyed) schema.identifier_field_ids = {schema.fields[0].id};
      Table table = Internals::catalog(catalog_).create_table(
          kIngestTable, schema,
          {.partition_by = scenario_.partition_by, .properties = scenario_.properties});
      Statement statement = new_statement(Verb::Append, kIngestTable);
      for (int64_t key = 0; key <= kLastTopicKey; key += 2) {
        statement.rows.push_back(Values{{"k", key}, {"p", 0}, {"v", statement.number}});
      }
      operation.statements.push_back(statement);
      for (int64_t key = scenario_.spills ? -kBallastRows : 0; key < 0; ++key) {
        statement.rows.push_back(Values{{"k", key}, {"p", 0}});
      }
      run_statement(table, statement);
    });
  }

  void write() {
    act_on(kIngestTable, [&](Table& table, Operation& operation) {
      using enum Verb;
      Verb verb = dice_.one_in(3) ? Delete : scenario_.is_keyed ? Upsert : Append;
      if (verb == Delete && scenario_.format_version > 1 && dice_.one_in(2)) verb = DeleteKeys;
      Statement& statement = operation.statements.emplace_back(new_statement(verb, kIngestTable));
      // What an ordered change means for a key that was written without an order is not defined.
      const int64_t key = dice_.between(0, kLastTopicKey) + (scenario_.is_ordered ? 100 : 0);
      if (verb == Delete) statement.filter = {"k", key, key};
      if (verb == DeleteKeys) statement.name = "k";
      statement.rows = {Values{{"k", key}, {"p", dice_.between(0, 2)}, {"v", statement.number}}};
      if (verb == Delete) statement.rows.clear();
      run_statement(table, statement);
    });
  }

  void roll_back() {
    act_on(kIngestTable, [&](Table& table, Operation& operation) {
      const MetadataPtr metadata = Internals::state(table).metadata;
      SnapshotPtr target = metadata->current_snapshot();
      for (int64_t steps = dice_.pick({1, 2, 3, 50}); steps > 0 && target && target->parent_id;
           --steps) {
        if (SnapshotPtr parent = metadata->find_snapshot(*target->parent_id)) target = parent;
      }
      if (target == metadata->current_snapshot()) return;
      Statement& statement =
          operation.statements.emplace_back(new_statement(Verb::RollBack, kIngestTable));
      statement.snapshot_id = target->id;
      run_statement(table, statement);
    });
  }

  void keep_up() {
    std::string name = kIngestTable;
    if (scenario_.has_bad_records && dice_.one_in(6)) name = kLettersTable;
    if (scenario_.is_ordered && dice_.one_in(6)) name = kDeletedKeysTable;
    act_on(name, [&](Table& table, Operation& operation) {
      const bool expires = scenario_.expires && dice_.one_in(3);
      Statement& statement = operation.statements.emplace_back(
          new_statement(expires ? Verb::Expire : Verb::Compact, name));
      if (expires) statement.limit = dice_.between(1, 3);
      // Few tables here get enough files for upkeep to join them.
      if (!expires && dice_.one_in(3)) statement.properties["rewrite-all"] = "true";
      if (expires || !statement.properties.empty()) return run_maintenance(table, statement);
      Job job{catalog_, Internals::state(table)};
      const ScanSource start = job.source();
      ingestion::UpkeepPlan plan = ingestion::plan_upkeep(start);
      if (plan.groups.empty()) return;
      run_.events["file compacted by upkeep"] +=
          compact_groups(job, start, plan.groups).rewritten_files;
    });
  }

 private:
  Statement new_statement(Verb verb, const std::string& table) {
    return {.number = ++run_.world.statements, .verb = verb, .table = table};
  }

  void act(const std::function<void(Operation&)>& work) {
    if (!process_ || !process_->is_alive()) {
      process_ = std::make_shared<Process>(run_.world);
      catalog_ = Internals::backend(process_->open_catalog(dice_.one_in(2)));
      if (scenario_.has_foreign_writers) catalog_ = std::make_shared<ForeignCatalog>(catalog_);
    }
    process_->perform(work);
  }

  void act_on(const std::string& name, const std::function<void(Table&, Operation&)>& work) {
    act([&](Operation& operation) {
      const std::optional<TableState> state = catalog_->find_table(TableId::parse(name));
      if (!state) return;
      Table table = Internals::table(catalog_, *state);
      work(table, operation);
    });
  }

  IngestRun& run_;
  const Scenario& scenario_;
  test::Dice& dice_;
  std::shared_ptr<Process> process_;
  std::shared_ptr<CatalogBackend> catalog_;
};

/// Starts the clients, and paces the others by the jobs.
class Cast {
 public:
  explicit Cast(IngestRun& run) : run_(run), world_(run.world), dice_(run.world.dice) {
    for (int32_t partition = 0; partition < std::ssize(run.scenario.topic); ++partition) {
      all_.insert(partition);
      halves_[partition % 2].insert(partition);
    }
  }

  void run() {
    if (run_.scenario.table_exists) without_faults([&] { Neighbour(run_).create_table(); });
    if (dice_.one_in(2)) {
      for (const std::set<int32_t>& half : halves_) spawn_job(half, 0);
      ++run_.events["split topic"];
    } else {
      spawn_job(all_, 0);
    }
    if (dice_.one_in(2)) {
      const std::set<int32_t>& partitions = dice_.one_in(2) ? all_ : halves_[0];
      spawn_job(partitions, dice_.between(0, 12));
    }
    if (!dice_.one_in(6)) spawn_neighbour(&Neighbour::keep_up, 12, 3);
    if (dice_.one_in(2)) spawn_neighbour(&Neighbour::write, 6, 5);
    if (run_.scenario.rolls_back) spawn_neighbour(&Neighbour::roll_back, 3, 10);
    world_.scheduler.run();
    without_faults([&] { run_job(run_, all_, 200); });
  }

 private:
  void without_faults(std::function<void()> task) {
    const int64_t faults = std::exchange(world_.fault_rarity, 0);
    const int64_t commit_faults = std::exchange(world_.commit_fault_rarity, 0);
    world_.scheduler.spawn(std::move(task));
    world_.scheduler.run();
    world_.fault_rarity = faults;
    world_.commit_fault_rarity = commit_faults;
  }

  /// Returns false if no job is left to make them.
  bool wait_for_versions(int64_t count) {
    const size_t due = world_.newest_version() + count;
    world_.scheduler.yield([&] { return world_.newest_version() >= due || jobs_ == 0; });
    return jobs_ > 0;
  }

  void spawn_job(const std::set<int32_t>& partitions, int64_t delay) {
    if (delay == 0) ++jobs_;
    world_.scheduler.spawn([this, &partitions, delay] {
      if (delay > 0) {
        wait_for_versions(delay);
        ++jobs_;
      }
      run_job(run_, partitions, 30);
      --jobs_;
    });
  }

  void spawn_neighbour(void (Neighbour::*deed)(), int64_t times, int64_t longest_wait) {
    world_.scheduler.spawn([this, deed, times, longest_wait] {
      Neighbour neighbour(run_);
      for (int64_t done = 0; done < times; ++done) {
        const bool goes_on = wait_for_versions(dice_.between(1, longest_wait));
        (neighbour.*deed)();
        if (!goes_on) return;
      }
    });
  }

  IngestRun& run_;
  World& world_;
  test::Dice& dice_;
  std::set<int32_t> all_;
  std::array<std::set<int32_t>, 2> halves_;
  int64_t jobs_ = 0;
};

}  // namespace

void run_ingest_clients(IngestRun& run) { Cast(run).run(); }

}  // namespace serac::simulation
