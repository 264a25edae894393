#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/catalog_backend.h"
#include "scan/table_reader.h"
#include "serac/catalog.h"
#include "support/folders.h"
#include "support/parquet_files.h"

namespace serac::test {

/// A table whose files the test lays out itself. They have no metrics, so that all skipping below
/// the partition is the reader's.
class HandMadeTable {
 public:
  explicit HandMadeTable(const std::string& columns, const TableOptions& options = {},
                         const Properties& conf = {});

  const TableState& state() const { return state_; }
  const std::vector<Field>& fields() const { return state_.metadata->schema().fields; }
  /// Top-level fields by name, _file and _pos among them.
  std::vector<Field> fields(const std::vector<std::string>& names) const;

  std::string new_path();
  DataFile file(const arrow::RecordBatch& rows, const ParquetLayout& layout = {});
  DataFile file(const std::string& json, Partition partition = {});
  DataFile position_deletes(const std::vector<std::pair<std::string, int64_t>>& positions);
  DataFile equality_deletes(const std::vector<Field>& columns, std::vector<int32_t> ids,
                            const std::string& json, Partition partition = {});
  void commit(std::vector<DataFile> files);
  /// Only for reads: nothing is committed.
  void change_schema(const std::function<void(std::vector<Field>&)>& change);

  ScanSource source(const Expr& filter = {}) const;
  ScanSource source(const std::string& filter) const;
  /// As lines_of() gives them. No names mean all columns.
  std::vector<std::string> read(const std::string& filter = "",
                                const std::vector<std::string>& names = {}) const;

 private:
  TempFolder folder_;
  std::shared_ptr<CatalogBackend> catalog_;
  TableState state_;
  int files_ = 0;
};

/// Reads every split on this thread.
std::vector<std::string> read_splits(const ScanSource& source, const ReadOptions& options,
                                     const Expr& hint = {});

}  // namespace serac::test
