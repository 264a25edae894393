#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string_view>
#include <vector>

#include "catalog/table_state.h"
#include "commit/snapshot_edit.h"

namespace serac {

/// Picks the write.delete.*, write.update.* or write.merge.* properties.
enum class RowCommand : uint8_t { Delete, Update, Merge };

/// The rows that one statement takes out of version_to_change() and puts in. An update is both.
/// Destruction before finish() removes what it wrote.
class RowChanges {
 public:
  RowChanges(TableState table, WriteTarget target, RowCommand command, std::stop_token stop = {});
  ~RowChanges();

  /// The table's columns and then, from version 3, _row_id: an updated row's own, or else NULL.
  const std::vector<Field>& written_fields() const;
  /// As TableWriter's. Thread-safe.
  void write(const std::shared_ptr<arrow::RecordBatch>& batch);

  /// Takes live rows by _file and _pos, in any order. Returns how many had not been taken before.
  /// Thread-safe.
  int64_t remove(std::string_view file, std::span<const int64_t> positions);

  /// Rewrites the files that lost rows, or writes their deletes, as the command's mode says. Every
  /// row that the statement looked at passes `read.filter`. The edit keeps `read` only if the
  /// command's isolation level is serializable.
  SnapshotEdit finish(RowsRead read);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace serac
