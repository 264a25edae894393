#include "simulation/faulty_catalog.h"

#include <utility>

#include "base/error.h"
#include "support/forwarding_catalog.h"
#include "table/internals.h"

namespace serac::simulation {
namespace {

class FaultyCatalog final : public test::ForwardingCatalog {
 public:
  FaultyCatalog(std::shared_ptr<CatalogBackend> inner, std::shared_ptr<Process> process,
                bool queues)
      : ForwardingCatalog(std::move(inner)),
        process_(std::move(process)),
        world_(process_->world()),
        queues_(queues) {}

  std::optional<Properties> find_namespace(const Namespace& space) override {
    process_->before("find_namespace");
    return ForwardingCatalog::find_namespace(space);
  }

  std::vector<TableId> list_views(const Namespace& space) override {
    process_->before("list_views");
    return ForwardingCatalog::list_views(space);
  }

  std::optional<TableState> find_table(const TableId& id) override {
    process_->before("find_table");
    return ForwardingCatalog::find_table(id);
  }

  /// The warehouse has another name in each run.
  std::string default_location(const TableId& id) override {
    return "file:///simulated/" + id.to_string();
  }

  FindTable freeze() override {
    process_->before("freeze");
    Operation& operation = process_->operation();
    operation.last_read = world_.newest_version();
    if (!operation.first_read) operation.first_read = operation.last_read;
    return ForwardingCatalog::freeze();
  }

  /// The real queue waits in real time, so this one stands in for it.
  std::shared_ptr<void> take_turn(const TableId& id, const std::stop_token&) override {
    process_->before("take_turn");
    if (!queues_) return nullptr;
    std::deque<int64_t>& queue = world_.queues[id.name];
    const int64_t ticket = queue.emplace_back(world_.now);
    const std::shared_ptr<void> turn(&queue,
                                     [&queue, ticket](void*) { std::erase(queue, ticket); });
    world_.scheduler.yield([&] { return queue.front() == ticket || !process_->is_alive(); });
    process_->check_is_alive();
    return turn;
  }

  std::vector<TableState> commit(std::span<const TableCommit> commits) override {
    // The time between a writer's last look and its commit is short, and matters most.
    if (world_.dice.one_in(2)) world_.scheduler.yield();
    process_->before("commit");
    std::vector<TableCommit> requests(commits.begin(), commits.end());
    if (world_.sabotage == Sabotage::NoRequirements) {
      for (TableCommit& request : requests) {
        request.base_location.clear();
        std::erase_if(request.requirements, [](const TableRequirement& requirement) {
          return std::holds_alternative<require::RefAt>(requirement);
        });
      }
    }
    if (!world_.dice.one_in(world_.commit_fault_rarity)) return deliver(requests);

    switch (world_.dice.between(0, 3)) {
      case 0: lose_reply("lost request");
      case 1: deliver_later(std::move(requests)); lose_reply("late request");
      case 2: try { deliver(requests);
        } catch (const Error&) {
          lose_reply("lost refusal");
        }
        lose_reply("lost reply");
      default: deliver(requests); process_->strike("after commit", true);
    }
  }

 private:
  /// No other process runs between the catalog's change and the look at it.
  std::vector<TableState> deliver(std::span<const TableCommit> requests) {
    try {
      std::vector<TableState> tables = ForwardingCatalog::commit(requests);
      world_.watch_catalog(process_->operation_number());
      return tables;
    } catch (const Error&) {
      world_.watch_catalog(process_->operation_number());
      throw;
    }
  }

  /// By another process, as a server would, so the request may outlive its sender.
  void deliver_later(std::vector<TableCommit> requests) {
    const auto server = std::make_shared<Process>(world_);
    server->work_on(process_->operation());
    const auto pending =
        world_.under_way.insert(*world_.under_way.find(server->operation_number()));
    world_.scheduler.spawn([server, pending, requests = std::move(requests)] {
      World& world = server->world();
      while (!world.dice.one_in(4)) world.scheduler.yield();
      const Catalog catalog = server->open_catalog(false);
      try {
        static_cast<FaultyCatalog&>(*Internals::backend(catalog)).deliver(requests);
        server->operation().faults.emplace_back("late landing");
      } catch (const Error&) {
        server->operation().faults.emplace_back("late refusal");
      }
      world.under_way.erase(pending);
    });
  }

  [[noreturn]] void lose_reply(std::string_view fault) {
    process_->operation().faults.emplace_back(fault);
    const bool admits_it = world_.sabotage != Sabotage::UnknownTakenForFailed;
    fail(admits_it ? ErrorKind::CommitUnknown : ErrorKind::Io, "injected {}", fault);
  }

  const std::shared_ptr<Process> process_;
  World& world_;
  const bool queues_;
};

}  // namespace

std::shared_ptr<CatalogBackend> faulty_catalog(std::shared_ptr<CatalogBackend> inner,
                                               std::shared_ptr<Process> process, bool queues) {
  return std::make_shared<FaultyCatalog>(std::move(inner), std::move(process), queues);
}

}  // namespace serac::simulation
