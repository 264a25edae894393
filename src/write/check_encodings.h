#pragma once

#include <string_view>

#include "datafile/parquet_write/shredded_column.h"

// Both throw ErrorKind::Invalid, naming the column, at a value that other readers could not decode.

namespace serac {

/// Encodes anew the variants whose names are out of order, as DuckDB's files have them.
void check_variants(std::string_view name, ShreddedColumn& metadata, ShreddedColumn& values);
void check_shapes(std::string_view name, const ShreddedColumn& shapes);

}  // namespace serac
