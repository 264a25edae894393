#pragma once

#include <arrow/type_fwd.h>

#include <duckdb/common/types/vector.hpp>
#include <memory>

// Gives the variants and shapes of a query's result, at any depth, the form in Arrow that a table's
// have. DuckDB cannot export the former, and knows too few reference systems for the latter.

namespace serac::sql {

/// With a struct of two BLOBs for each VARIANT, and a BLOB for each GEOMETRY.
duckdb::vector<duckdb::LogicalType> exported_types(duckdb::vector<duckdb::LogicalType> types);
duckdb::Vector exported_values(duckdb::Vector& values, duckdb::idx_t count);

/// Names the extension types in the field that DuckDB has made of the exported type.
std::shared_ptr<arrow::Field> with_extensions(const duckdb::LogicalType& type,
                                              const std::shared_ptr<arrow::Field>& field);

}  // namespace serac::sql
