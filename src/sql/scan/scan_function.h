#pragma once

#include <duckdb/function/table_function.hpp>
#include <span>

#include "sql/scan/scan_data.h"

namespace duckdb {
struct DBConfig;
}

namespace serac::sql {

inline constexpr const char* kScanFunctionName = "iceberg_scan";

/// iceberg_scan(location), which also reads the catalog's tables. Its bind data is a ScanData.
duckdb::TableFunction scan_function();

/// The operator's scan of a table's rows, or null. Also null for the target of a change, whose
/// conflicts follow from the scans in its plan, so that today's rows must not remove any.
ScanData* plain_scan(duckdb::LogicalOperator& op);

/// The one of `fields` that an expression refers to, if it is a column of this scan.
const Field* referenced_column(const duckdb::LogicalGet& get, std::span<const Field> fields,
                               const duckdb::Expression& expression);

/// Sets the callbacks that read rows.
void add_scan_execution(duckdb::TableFunction& function);

/// Lets plans use what metadata knows: statistics, and aggregates that need no rows.
void register_scan_optimizer(duckdb::DBConfig& config);

}  // namespace serac::sql
