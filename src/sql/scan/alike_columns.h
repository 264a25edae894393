#pragma once

#include <duckdb/common/table_column.hpp>
#include <span>

#include "serac/schema.h"

namespace duckdb {
struct DBConfig;
}

// Columns whose names differ only in letter case go by those of duckdb_names(). Their bare name
// must be an error, and must not be left to mean a column of another table or an outer query.

namespace serac::sql {

/// Gives each such field a virtual column with its bare name. `fields` are the scan's columns.
void reserve_alike_names(std::span<const Field> fields, duckdb::virtual_column_map_t& columns);

/// Refuses a statement that reads one of those.
void register_alike_names_check(duckdb::DBConfig& config);

}  // namespace serac::sql
