#pragma once

#include <duckdb/common/types.hpp>

#include "serac/schema.h"

// Both spatial types are DuckDB's GEOMETRY. A geography's CRS there ends in its edges' algorithm,
// as in 'OGC:CRS84, spherical', which also keeps DuckDB from mixing the two.

namespace duckdb {
class DatabaseInstance;
}

namespace serac::sql {

duckdb::LogicalType spatial_to_duckdb(const Type& type);
/// A GEOMETRY without a CRS has the default one.
Type spatial_to_iceberg(const duckdb::LogicalType& type);

/// bbox_intersects(shape, xmin, ymin, xmax, ymax)
void register_box_test(duckdb::DatabaseInstance& database);

}  // namespace serac::sql
