#include "serac/migration.h"

#include "base/error.h"
#include "base/properties.h"
#include "catalog/borrowed_namespace.h"
#include "commit/multi_table_transaction.h"
#include "migrate/hive_folder.h"
#include "migrate/metastore_source.h"
#include "migrate/migration.h"
#include "table/internals.h"

namespace serac {
namespace {

constexpr int kMaxAttempts = 3;

MigrationResult run(TableTransaction& transaction, const HiveFolder& folder,
                    hive::Migration migration) {
  CatalogBackend& catalog = transaction.catalog();
  hive::HiveTable source =
      hive::read_source(catalog, *catalog.context().io, folder.path, migration.options.rewrite);
  source.serde = overlaid(source.serde, folder.serde);
  try {
    if (!folder.columns.empty()) source.columns = Schema::parse(folder.columns).fields;
  } catch (...) {
    rethrow_in("--columns", folder.columns, ErrorKind::Invalid);
  }
  migration.choice = {folder.partition_filter, folder.again, folder.ignore_changes};
  return hive::migrate_into(transaction, source, migration);
}

}  // namespace

MigrationResult migrate(Catalog& catalog, const HiveFolder& source, std::string_view table,
                        const MigrationOptions& options) {
  const std::shared_ptr<CatalogBackend>& backend = Internals::backend(catalog);
  const TableId id = TableId::parse(table);
  // Before the namespace is made, which may be the warehouse's first write.
  const std::string location = backend->find_table(id) ? "" : backend->default_location(id);
  if (!location.empty() &&
      hive::lies_in(hive::real_location(location), hive::real_location(source.path))) {
    fail(ErrorKind::Invalid, "{} would keep its own files in '{}', which overlaps the source '{}'",
         id.to_string(), location, source.path);
  }
  for (int attempt = 1;; ++attempt) {
    BorrowedNamespace space(*backend, id.space);
    try {
      MigrationResult result;
      const auto statement = [&](MultiTableTransaction& tables) {
        result = run(tables.of(id), source, {.options = options});
      };
      run_and_commit(backend, statement, options.stop);
      space.keep();
      return result;
    } catch (const Error& error) {
      if (!lost_race_to_create(error, *backend, id.space) || attempt == kMaxAttempts) throw;
    }
  }
}

MigrationResult add_files(Table& table, const HiveFolder& source, const std::stop_token& stop) {
  hive::Migration migration{.may_alter = false, .hands_over = true};
  migration.options.stop = stop;
  MigrationResult result;
  Internals::change(
      table, [&](TableTransaction& transaction) { result = run(transaction, source, migration); },
      stop);
  return result;
}

}  // namespace serac
