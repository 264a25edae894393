#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>

#include "commit/table_transaction.h"
#include "write/file_layout.h"

namespace serac {

/// For equality deletes by these fields. They are partitioned if the keys tell their partition and
/// all data is under the current spec. Otherwise they go under an unpartitioned spec, which it may
/// have to add.
FileLayout key_delete_layout(TableTransaction& transaction, const WriteTarget& target,
                             std::vector<Field> key);

/// As Table::delete_keys().
int64_t delete_keys(TableTransaction& transaction, const WriteTarget& target,
                    std::span<const std::shared_ptr<arrow::RecordBatch>> keys,
                    const std::stop_token& stop);

}  // namespace serac
