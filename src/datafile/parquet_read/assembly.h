#pragma once

#include <span>

#include "datafile/parquet_read/projection.h"

namespace serac::parquet_read {

/// Reads some rows of a column from the readers of a projection's leaves, and nests them by their
/// levels. The result is as RowCursor::read() describes it.
ArrayDataPtr read_column(const ProjectedColumn& column, std::span<ColumnReader> readers,
                         int64_t first_row, RowSelection rows);

}  // namespace serac::parquet_read
