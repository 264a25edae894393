#pragma once

#include <stop_token>

#include "commit/table_transaction.h"
#include "serac/table.h"

// Changes whose rows a filter or a partition names. Each adds one edit to the transaction, and
// opens no data file whose rows all go.

namespace serac {

WriteResult delete_where(TableTransaction& transaction, const WriteTarget& target,
                         const Expr& filter, const std::stop_token& stop);

/// In these two, `new_rows` has a target and data files. Those in `added` are removed if it throws.
WriteResult overwrite(TableTransaction& transaction, SnapshotEdit new_rows, const Expr& filter,
                      const std::stop_token& stop);
WriteResult overwrite_partitions(TableTransaction& transaction, SnapshotEdit new_rows,
                                 const std::stop_token& stop);

}  // namespace serac
