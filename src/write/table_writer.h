#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "catalog/table_state.h"
#include "spec/data_file.h"
#include "write/file_layout.h"

namespace serac {

/// Rows that a TableWriter has checked and made ready, but not yet taken.
class PreparedRows {
 public:
  PreparedRows();
  PreparedRows(PreparedRows&&) noexcept;
  PreparedRows& operator=(PreparedRows&&) noexcept;
  ~PreparedRows();

  /// The memory that they take.
  int64_t bytes() const;

 private:
  friend class TableWriter;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// The one write path: partitions, sorts and rolls rows into files, by their layout and the table's
/// properties, in parallel and within the memory budget. Destruction before finish() removes what
/// it wrote.
class TableWriter {
 public:
  /// Writes data_layout().
  explicit TableWriter(const TableState& table, std::stop_token stop = {});
  TableWriter(TableState table, FileLayout layout, std::stop_token stop);
  ~TableWriter();

  /// Matches columns by name at every depth. A missing one takes its write default; an extra one,
  /// a NULL in a required one, or a value that would change in conversion is an error. Without a
  /// sort order, each partition keeps the order of the calls. Thread-safe.
  void write(const std::shared_ptr<arrow::RecordBatch>& batch);

  /// write() in two steps, for threads that have to keep their rows in order: the first does the
  /// work that can be done in any order. The batch should be of no more than a few megabytes.
  PreparedRows prepare(const arrow::RecordBatch& batch) const;
  void write(PreparedRows rows);
  /// Whether a batch is small enough for prepare().
  bool can_prepare(const arrow::RecordBatch& batch) const;

  /// Throws if any write failed. The files are closed but not synced, and are now the caller's to
  /// commit or remove.
  std::vector<DataFile> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Throws if a write.* property has a value that the writer would refuse.
void validate_write_properties(const TableMetadata& metadata);

}  // namespace serac
