#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>

#include "commit/table_transaction.h"

namespace serac {

/// As Table::delete_keys(). The deletes are partitioned if the keys tell their partition and all
/// data is under the current spec. Otherwise they go under an unpartitioned spec, which it may have
/// to add.
int64_t delete_keys(TableTransaction& transaction, const WriteTarget& target,
                    std::span<const std::shared_ptr<arrow::RecordBatch>> keys,
                    const std::stop_token& stop);

}  // namespace serac
