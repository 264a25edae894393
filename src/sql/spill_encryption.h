#pragma once

namespace duckdb {
class DatabaseInstance;
}  // namespace duckdb

namespace serac::sql {

/// Has DuckDB encrypt its temporary files, with OpenSSL and a key that it keeps in memory.
void encrypt_spills(duckdb::DatabaseInstance& database);

}  // namespace serac::sql
