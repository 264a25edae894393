#pragma once

#include <functional>

#include "commit/table_transaction.h"
#include "serac/table.h"

namespace serac {

std::vector<DataFile> write_rows(const TableState& table, Rows rows, const std::stop_token& stop);

/// Takes an edit that adopts the files of the new rows.
using ChangeWithRows = std::function<void(TableTransaction&, SnapshotEdit new_rows)>;

/// As Internals::change(), for rows that can be read only once: their files are written once, and
/// serve each attempt. They are removed unless the change is, or may be, committed.
void change_with_rows(Table& table, Rows rows, const WriteOptions& options,
                      const ChangeWithRows& change);

}  // namespace serac
