#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace serac::sql {

/// Casts between VARIANT and JSON, VARCHAR and TIMESTAMPTZ_NS, which agree with `serac load` and
/// `serac follow` and lose no digits. The first cast of a kind wins, so call this before DuckDB's
/// JSON extension is loaded.
void register_variant_casts(duckdb::DatabaseInstance& database);

}  // namespace serac::sql
