#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commit/snapshot_edit.h"
#include "scan/scan_plan.h"
#include "serac/catalog.h"
#include "support/parquet_files.h"
#include "support/tables.h"

namespace serac::test {

using Lines = std::vector<std::string>;

/// A table whose snapshots the test puts together file by file, as any engine might.
class EditedTable {
 public:
  explicit EditedTable(const std::string& columns, const TableOptions& options = {},
                       const Properties& conf = {});

  TableState state() const;
  Rows rows(const std::string& json) const;
  /// One file for each partition.
  std::vector<DataFile> files(const BatchPtr& rows) const;
  std::vector<DataFile> files(const std::string& json) const;
  /// Deletes by the first column, in the rows' partitions.
  std::vector<DataFile> equality_deletes(const std::string& json) const;
  /// A vector in version 3, and otherwise a position delete file.
  DataFile position_deletes(const DataFile& of, const std::vector<int64_t>& positions);
  std::vector<ScanTask> tasks() const;

  /// These return the new snapshot's id.
  int64_t commit(SnapshotEdit edit);
  int64_t append(const std::string& json);
  /// Puts these rows in place of all.
  int64_t rewrite(const std::string& json, const std::string& operation = "overwrite");

  /// The table as it would be once that snapshot has expired.
  Table without_snapshot(int64_t id) const;
  /// Lines such as `1 "a" "INSERT" 0`: all but the snapshot's id.
  Lines changes(const ChangeOptions& options = {}) const;

  Warehouse warehouse;
  Table table;

 private:
  int files_ = 0;
};

TableOptions of_version(int version, const std::string& partition_by = "");

/// As lines_of() gives them. The fields are the first of the rows' columns.
Lines lines_of(Rows rows, const std::vector<Field>& fields);
Lines lines_of(const Scan& scan);

/// Checks each snapshot's changes, and the net changes since some, against scans of the snapshots.
void check_changelog_against_scans(const Table& table);

}  // namespace serac::test
