#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>

#include "serac/rows.h"

namespace serac {

/// A reader of what `next` returns, until that is null. Exceptions become statuses.
std::shared_ptr<arrow::RecordBatchReader> make_batch_reader(
    std::shared_ptr<arrow::Schema> schema,
    std::move_only_function<std::shared_ptr<arrow::RecordBatch>()> next);

/// Null at the end.
std::shared_ptr<arrow::RecordBatch> next_batch(arrow::RecordBatchReader& reader);

Rows export_rows(std::shared_ptr<arrow::RecordBatchReader> reader);
std::shared_ptr<arrow::RecordBatchReader> import_rows(Rows rows);

}  // namespace serac
