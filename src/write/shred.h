#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>

#include "base/thread_pool.h"
#include "datafile/parquet_write/shredded_column.h"
#include "serac/schema.h"

namespace serac {

/// Conforms some rows of a batch to a table's fields, as TableWriter::write() describes, and gives
/// them as the stored_columns() of those fields. The result may share the batch's memory.
ShreddedRows shred(std::span<const Field> fields, const arrow::RecordBatch& batch,
                   int64_t first_row, int32_t rows, ThreadPool& pool);

}  // namespace serac
