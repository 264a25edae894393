#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "serac/properties.h"
#include "serac/rows.h"
#include "serac/schema.h"

namespace serac {

struct ScanOptions {
  /// A condition in SQL's spelling: "amount > 100 and country in ('DE', 'FR')".
  std::string filter{};
  /// The columns to read, in this order. Empty reads all.
  std::vector<std::string> columns{};
  /// At most one of these three picks the snapshot. The default is the current one.
  std::optional<int64_t> snapshot_id{};
  std::string ref{};
  std::optional<int64_t> as_of_ms{};
  std::optional<int64_t> limit{};
  std::stop_token stop{};
};

/// A data file that a scan has to read.
struct PlannedFile {
  std::string location;
  int64_t rows = 0;
  int64_t bytes = 0;
  std::vector<std::string> delete_files{};
};

/// A read of one snapshot. Later commits do not change it, and it may outlive its table.
class Scan {
 public:
  Schema schema() const;
  /// The matching rows, decoded in parallel as they are pulled.
  Rows read() const;
  /// The number of matching rows, from metadata alone where that is exact.
  int64_t count() const;
  /// The files that partitions and statistics cannot rule out.
  std::vector<PlannedFile> files() const;

 private:
  friend struct Internals;
  struct State;
  explicit Scan(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

struct SnapshotInfo {
  int64_t id = 0;
  std::optional<int64_t> parent_id{};
  int64_t timestamp_ms = 0;
  /// Holds "operation", and counts such as "added-records".
  Properties summary{};
};

/// A table as of its last load, refresh or commit. Copies are cheap and independent; use one for
/// each thread that changes it. Each change is one atomic commit, durable when the call returns.
class Table {
 public:
  /// Opens a metadata file or a table's folder, read-only and without a catalog.
  static Table open(std::string_view location, const Properties& conf = {});

  std::string name() const;
  std::string location() const;
  std::string metadata_location() const;
  int format_version() const;
  Schema schema() const;
  Properties properties() const;
  /// In the spelling of TableOptions.
  std::string partitioned_by() const;
  std::string sorted_by() const;
  std::optional<SnapshotInfo> current_snapshot() const;
  /// Oldest first.
  std::vector<SnapshotInfo> snapshots() const;

  Scan scan(const ScanOptions& options = {}) const;
  /// Reads a metadata table, such as "files" or "history".
  Rows inspect(std::string_view metadata_table) const;

  /// Moves to the catalog's current version.
  void refresh();
  /// Adds the rows, matching columns by name. Returns their number.
  int64_t append(Rows rows, std::stop_token stop = {});
  void update_properties(const Properties& set, const std::vector<std::string>& unset = {});
  /// Sets the order of rows written from now on. Empty means unsorted.
  void sort_by(std::string_view order);

 private:
  friend struct Internals;
  struct State;
  explicit Table(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace serac
