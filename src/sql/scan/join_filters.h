#pragma once

namespace duckdb {
class LogicalOperator;
}

namespace serac::sql {

/// In an optimised plan, has each hash join note the integer keys that it is built on, and the scan
/// that probes it drop other rows before it decodes their other columns. It also withdraws those of
/// DuckDB's own run-time filters that could change the result.
void arrange_join_filters(duckdb::LogicalOperator& plan);

}  // namespace serac::sql
