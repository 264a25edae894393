#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "catalog/table_state.h"

namespace serac {

/// As ChangeOptions.
struct ChangeRequest {
  std::optional<int64_t> after{};
  /// All rows are read with its schema.
  TableVersion last{};
  bool pair_updates = false;
  std::vector<std::string> key{};
  bool net = false;
};

/// A request that has been checked against its table.
struct Changelog {
  TableState table;
  TableVersion last{};
  /// Oldest first, without compactions. A snapshot's place here is its _change_ordinal.
  std::vector<SnapshotPtr> snapshots{};
  /// The fields that updates are paired by, which may be _row_id alone. Empty if they are not.
  std::vector<int32_t> key_ids{};
  bool net = false;
};

/// Reads no files.
Changelog plan_changelog(const TableState& table, const ChangeRequest& request);

/// _change_type, _change_ordinal and _commit_snapshot_id.
std::vector<Field> change_columns();

/// Some of the last schema's columns, whole, and then change_columns(). Within a snapshot, deletes
/// come first, then updates, then inserts.
std::shared_ptr<arrow::RecordBatchReader> read_changelog(Changelog changelog,
                                                         std::vector<Field> columns,
                                                         std::stop_token stop);

}  // namespace serac
