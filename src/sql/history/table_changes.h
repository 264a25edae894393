#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace serac::sql {

/// Adds table_changes() and table_appends().
void register_table_changes(duckdb::DatabaseInstance& database);

}  // namespace serac::sql
