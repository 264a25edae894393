#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/warehouse.h"

namespace duckdb {
struct DBConfig;
}

namespace serac::sql {

/// Makes the warehouse the main database of a DuckDB that is opened with this configuration, at
/// the path kDatabaseName. So there is no database in memory for a table to land in unnoticed.
void register_warehouse(duckdb::DBConfig& config, std::shared_ptr<Warehouse> warehouse);

/// Where names without a namespace are looked up. Nothing if USE has chosen another database.
std::optional<Namespace> current_namespace(duckdb::ClientContext& context);
void use_namespace(duckdb::ClientContext& context, const Namespace& space);

/// Whether a database of this name is attached: the warehouse, "temp", "system" or the user's own.
bool is_database(duckdb::ClientContext& context, const std::string& name);
/// The names of the temporary tables and views, sorted.
std::vector<std::string> temporary_tables(duckdb::ClientContext& context);

}  // namespace serac::sql
