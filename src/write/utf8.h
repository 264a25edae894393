#pragma once

#include <cstdint>

#include "datafile/parquet_write/shredded_column.h"

namespace serac {

/// Whether each present value among the first `entries` of a column of strings is valid UTF-8.
bool holds_only_utf8(const ShreddedColumn& column, int32_t entries);

}  // namespace serac
