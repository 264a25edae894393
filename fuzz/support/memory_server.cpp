#include "support/memory_server.h"

#include "catalog/sql/sql_store.h"
#include "catalog/sql/sqlite.h"
#include "commit/table_transaction.h"
#include "server/idempotency.h"
#include "support/memory_io.h"

namespace serac::fuzz {
namespace {

class MemoryDatabase final : public Database {
 public:
  MemoryDatabase() { create_catalog_tables(sqlite_); }

  void read(const Action& action) override { action(sqlite_); }
  void write(const Action& action) override {
    sqlite_.write([&] { action(sqlite_); });
  }

 private:
  Sqlite sqlite_{":memory:"};
};

std::shared_ptr<PointerCatalog> new_catalog(Context context) {
  auto catalog = std::make_shared<PointerCatalog>(
      std::make_shared<SqlStore>(std::make_unique<MemoryDatabase>(), "default"), "file:///w",
      std::move(context));
  catalog->create_namespace({"db"}, {});
  return catalog;
}

TableState first_table() {
  auto transaction = TableTransaction::create(
      new_catalog(memory_context()), {{"db"}, "t"},
      Schema::parse("id long, s string, ts timestamp, x double, d decimal(9, 2)"),
      {.partition_by = "day(ts)"});
  transaction.append({{.path = "file:///w/db/t/data/a.parquet",
                       .partition = {int64_t{1}},
                       .record_count = 1,
                       .file_size = 9}});
  return transaction.commit();
}

/// Copying the table's files takes far less time than committing it for each input.
std::shared_ptr<server::ServedCatalog> new_served_catalog() {
  static const TableState table = first_table();
  const Context context = memory_context();
  for (const FileStatus& file : table.context.io->list_tree("file:///w"))
    context.io->write_file(file.location, table.context.io->read_file(file.location));
  context.runtime->random = [count = uint64_t{0}] mutable { return count += 0x10001; };
  const auto catalog = new_catalog(context);
  catalog->point_table_at(table.id, "", table.metadata_location, table.metadata);
  return server::ServedCatalog::over(*catalog, {}, {});
}

}  // namespace

MemoryServer::MemoryServer()
    : catalog_(new_served_catalog()),
      log_(*catalog_->context().runtime, [](std::string_view) {}),
      authenticator_({.token = "secret-of-the-fuzzer"}, *catalog_->context().runtime, log_),
      service_(catalog_, authenticator_, log_, {}) {
  server::create_idempotency_table(catalog_->database());
  authenticator_.share_key(catalog_->database());
}

}  // namespace serac::fuzz
