#include "simulation/clients.h"

#include <map>
#include <optional>
#include <utility>

#include "simulation/maintenance.h"
#include "simulation/statements.h"

namespace serac::simulation {
namespace {

struct Role {
  bool writes = true;
  bool maintains = false;
  bool queues = true;
  int64_t tables = 1;
};

class Client {
 public:
  Client(World& world, Role role) : world_(world), dice_(world.dice), role_(role) {}

  void run_operation() {
    if (!process_ || !process_->is_alive()) restart();
    process_->perform([&](Operation& operation) {
      operation.is_transaction = !role_.maintains && dice_.one_in(3);
      operation.is_transaction ? run_transaction(operation) : run_alone(operation);
    });
  }

 private:
  void restart() {
    tables_.clear();
    process_ = std::make_shared<Process>(world_);
    catalog_ = process_->open_catalog(role_.queues);
  }

  Statement new_statement() {
    return {.number = ++world_.statements,
            .table = std::format("db.t{}", dice_.between(1, role_.tables))};
  }

  /// Nothing if there is no such table.
  template <typename Source>
  static std::optional<Table> find(Source& source, const std::string& name) {
    try {
      return source.load_table(name);
    } catch (const Error& error) {
      if (!std::string_view(error.what()).starts_with("there is no table")) throw;
      return std::nullopt;
    }
  }

  /// Adds the statement to the operation before it runs, since it may land and yet throw.
  template <typename Source>
  void run(Source& source, std::optional<Table>& table, Statement blank, Operation& operation) {
    if (!table && !role_.writes) return;
    if (!table) {
      choose_definition(dice_, blank);
    } else if (role_.writes) {
      choose_statement(dice_, *table, blank);
    } else if (role_.maintains) {
      choose_maintenance(world_, *table, blank);
    } else {
      blank.branch = choose_branch(dice_, *table);
    }
    Statement& statement = operation.statements.emplace_back(std::move(blank));
    if (role_.maintains) return run_maintenance(*table, statement);
    if (table) return run_statement(*table, statement);
    table = source.create_table(statement.table, Schema::parse("k long not null, p long, v long"),
                                {.partition_by = statement.name,
                                 .properties = statement.properties,
                                 .location = "/simulated/" + statement.table});
  }

  /// Often through a handle that has fallen behind.
  void run_alone(Operation& operation) {
    Statement statement = new_statement();
    std::optional<Table>& table = tables_[statement.table];
    if (!table || dice_.one_in(2)) table = find(*catalog_, statement.table);
    run(*catalog_, table, std::move(statement), operation);
  }

  void run_transaction(Operation& operation) {
    Transaction transaction = catalog_->begin();
    for (int64_t left = dice_.between(2, 4); left > 0; --left) {
      const size_t done = operation.statements.size();
      try {
        Statement statement = new_statement();
        std::optional<Table> table = find(transaction, statement.table);
        run(transaction, table, std::move(statement), operation);
      } catch (const Error& error) {
        if (dice_.one_in(4)) throw;
        operation.errors.push_back(error);
        operation.statements.resize(done);
      }
    }
    if (dice_.one_in(12)) throw Error(ErrorKind::Cancelled, "the client rolled back");
    transaction.commit();
  }

  World& world_;
  test::Dice& dice_;
  const Role role_;
  std::shared_ptr<Process> process_;
  std::optional<Catalog> catalog_;
  std::map<std::string, std::optional<Table>> tables_;
};

void spawn_client(World& world, Role role, int64_t operations) {
  world.scheduler.spawn([&world, role, operations] {
    Client client(world, role);
    for (int64_t done = 0; done < operations; ++done) {
      client.run_operation();
      world.scheduler.yield();
      // Maintenance with nothing to do is quick, and would be over before the writers.
      for (int waits = role.maintains ? 20 : 0; waits > 0; --waits) world.scheduler.yield();
    }
  });
}

}  // namespace

void run_clients(World& world) {
  test::Dice& dice = world.dice;
  const int64_t tables = dice.between(1, 2);
  for (int64_t writers = dice.between(2, 4); writers > 0; --writers) {
    const Role writer{.queues = dice.one_in(2), .tables = tables};
    spawn_client(world, writer, dice.between(6, 12));
  }
  for (int64_t readers = dice.between(1, 2); readers > 0; --readers) {
    spawn_client(world, {.writes = false, .tables = tables}, 12);
  }
  for (int64_t maintainers = dice.between(0, 2); maintainers > 0; --maintainers) {
    const Role role{.writes = false, .maintains = true, .queues = dice.one_in(2), .tables = tables};
    spawn_client(world, role, 12);
  }
  world.scheduler.run();
}

}  // namespace serac::simulation
