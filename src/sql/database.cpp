#include "sql/database.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <duckdb/main/config.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/statement/set_statement.hpp>
#include <filesystem>
#include <utility>

#include <duckdb/main/extension_helper.hpp>
#include "base/error.h"
#include "base/text.h"
#include "crypto/keyring.h"
#include "sql/catalog/warehouse_catalog.h"
#include "sql/history/table_changes.h"
#include "sql/insert/insert.h"
#include "sql/materialized/average.h"
#include "sql/modify/change_statement.h"
#include "sql/scan/alike_columns.h"
#include "sql/scan/scan_function.h"
#include "sql/single_use_inputs.h"
#include "sql/spatial.h"
#include "sql/spill_encryption.h"
#include "sql/timestamps.h"
#include "sql/variant/casts.h"
#include "sql/variant/json_guard.h"
#include "sql/variant/order_check.h"
#include "sql/warehouse.h"
#include "storage/descriptor.h"

namespace serac::sql {
namespace {

/// DuckDB would take these from the machine's locale.
constexpr std::array<std::pair<const char*, const char*>, 2> kFixedDefaults{
    {{"TimeZone", "UTC"}, {"Calendar", "gregorian"}}};

/// DuckDB aborts the process if it cannot open the files that describe the machine.
void require_free_descriptor() {
  const Descriptor probe(::open("/", O_PATH | O_CLOEXEC));
  if (probe.is_open()) return;
  fail(ErrorKind::Io, "cannot start SQL: {}", std::generic_category().message(errno));
}

}  // namespace

std::unique_ptr<duckdb::DuckDB> open_database(const std::shared_ptr<Warehouse>& warehouse) {
  require_free_descriptor();
  const Runtime& runtime = *warehouse->catalog->context().runtime;
  duckdb::DBConfig config;
  config.options.maximum_threads = runtime.pool.size();
  config.options.maximum_memory = runtime.memory_limit / 2;
  // DuckDB creates its own folder at the first spill and removes it at the end, but not the parent.
  std::error_code left_to_the_spill;
  std::filesystem::create_directories(runtime.temp_directory, left_to_the_spill);
  config.options.temporary_directory = runtime.temp_directory + "/serac-sql-" + runtime.new_uuid();
  config.SetOptionByName("autoload_known_extensions", false);
  config.SetOptionByName("autoinstall_known_extensions", false);
  config.SetOptionByName("disable_database_invalidation", true);
  // For a misspelt name's suggestions, DuckDB would list all of a shared catalog.
  if (runtime.conf.contains("uri") || runtime.conf.contains("type")) {
    config.SetOptionByName("catalog_error_max_schemas", duckdb::Value::UBIGINT(0));
  }
  config.options.load_extensions = false;
  register_warehouse(config, warehouse);
  register_scan_optimizer(config);
  register_change_statements(config);
  // The checks see the plans of changes only if they come after it.
  register_alike_names_check(config);
  register_insert_checks(config);
  register_single_use_inputs(config);
  register_variant_order_check(config);
  auto database = std::make_unique<duckdb::DuckDB>(kDatabaseName, &config);

  duckdb::DatabaseInstance& instance = *database->instance;
  // In this order, or the JSON extension's casts would win.
  register_variant_casts(instance);
  duckdb::ExtensionHelper::LoadAllExtensions(*database);
  guard_json_functions(instance);
  if (crypto::has_key_service(runtime)) encrypt_spills(instance);
  for (const auto& [name, value] : kFixedDefaults) instance.config.SetOption(name, value);
  duckdb::ExtensionLoader(instance, kDatabaseName).RegisterFunction(scan_function());
  register_table_changes(instance);
  register_timestamps(instance);
  register_box_test(instance);
  register_average(instance);
  return database;
}

std::unique_ptr<duckdb::SQLStatement> with_fixed_defaults(
    std::unique_ptr<duckdb::SQLStatement> statement) {
  if (statement->type != duckdb::StatementType::SET_STATEMENT) return statement;
  const auto& set = statement->Cast<duckdb::SetStatement>();
  if (set.set_type != duckdb::SetType::RESET || set.scope == duckdb::SetScope::VARIABLE)
    return statement;
  for (const auto& [name, value] : kFixedDefaults) {
    if (!equals_ignoring_case(set.name, name)) continue;
    return std::make_unique<duckdb::SetVariableStatement>(
        name, duckdb::make_uniq<duckdb::ConstantExpression>(value), set.scope);
  }
  return statement;
}

}  // namespace serac::sql
