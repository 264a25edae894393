#pragma once

namespace duckdb {
struct DBConfig;
class LogicalOperator;
}  // namespace duckdb

namespace serac::sql {

/// For a plan that was bound only to learn its columns, which uses up the start of a pipe.
void refuse_pipes(const duckdb::LogicalOperator& plan);

/// Sets Warehouse::single_use_input when a change reads a pipe or a device.
void register_single_use_inputs(duckdb::DBConfig& config);

}  // namespace serac::sql
