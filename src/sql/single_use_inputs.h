#pragma once

namespace duckdb {
struct DBConfig;
}

namespace serac::sql {

/// Sets Warehouse::single_use_input when a change reads a pipe or a device.
void register_single_use_inputs(duckdb::DBConfig& config);

}  // namespace serac::sql
