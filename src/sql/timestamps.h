#pragma once

#include <duckdb/common/types.hpp>

namespace duckdb {
class DatabaseInstance;
}

namespace serac::sql {

/// Iceberg's timestamptz_ns, which DuckDB lacks: a TIMESTAMP_NS in UTC under another name.
duckdb::LogicalType timestamptz_ns_type();
bool is_timestamptz_ns(const duckdb::LogicalType& type);

/// Adds TIMESTAMPTZ_NS with its casts, and makes text that has a zone fail to cast to a timestamp
/// that has none.
void register_timestamps(duckdb::DatabaseInstance& database);

}  // namespace serac::sql
