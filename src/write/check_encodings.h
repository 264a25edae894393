#pragma once

#include <string_view>

#include "datafile/parquet_write/shredded_column.h"

// Both throw ErrorKind::Invalid, naming the column, at a value that other readers could not decode.

namespace serac {

void check_variants(std::string_view name, const ShreddedColumn& metadata,
                    const ShreddedColumn& values);
void check_shapes(std::string_view name, const ShreddedColumn& shapes);

}  // namespace serac
