#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "commit/table_transaction.h"
#include "serac/table.h"

namespace serac {

/// As Table::upsert(). It follows the write.merge.* properties.
WriteResult upsert(TableTransaction& transaction, const WriteTarget& target,
                   std::span<const std::shared_ptr<arrow::RecordBatch>> rows,
                   std::span<const std::string> key, const std::stop_token& stop);

}  // namespace serac
