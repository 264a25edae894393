#pragma once

namespace duckdb {
struct DBConfig;
}

namespace serac::sql {

/// Refuses min, max and ORDER BY of a variant. DuckDB would order them by their encoding, in which
/// 100 comes before 0.4.
void register_variant_order_check(duckdb::DBConfig& config);

}  // namespace serac::sql
