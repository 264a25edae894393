#pragma once

namespace duckdb {
class DatabaseInstance;
}

namespace serac::sql {

/// Takes the sum of integers or decimals, their count, and whether they are stored in 16 bits. It
/// gives what DuckDB's avg() does, to the last bit, which a division in SQL does not.
inline constexpr const char* kAverageFunction = "__serac_average";

void register_average(duckdb::DatabaseInstance& database);

}  // namespace serac::sql
