#pragma once

#include <duckdb/function/table_function.hpp>

#include "sql/scan/scan_data.h"

// What DuckDB's optimiser is told of a scan's rows. Bounds are certain, and counts are guesses.

namespace serac::sql {

/// Sets the callbacks for cardinality and statistics.
void add_scan_estimates(duckdb::TableFunction& function);

/// Before a plan is optimised, chooses the scans whose manifests are worth a pass for statistics.
void choose_scans_for_statistics(duckdb::LogicalOperator& plan);

/// Of the files that may hold matches.
std::optional<int64_t> rows_before_filter(const ScanData& scan);

/// From the least value of a column that is stored as an integer to its greatest.
std::optional<uint64_t> integer_range(const ScanData& scan, int32_t field_id);

}  // namespace serac::sql
