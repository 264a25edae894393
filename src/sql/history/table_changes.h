#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace serac::sql {

void register_table_changes(duckdb::DatabaseInstance& database);

}  // namespace serac::sql
