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
  /// The columns to read, in this order. Empty reads all. They may include _file, _pos, _spec_id,
  /// _partition, _row_id and _last_updated_sequence_number.
  std::vector<std::string> columns{};
  /// At most one of these three picks the snapshot. The default is the current one.
  std::optional<int64_t> snapshot_id{};
  std::string ref{};
  std::optional<int64_t> as_of_ms{};
  /// Reads only what appends have added since this snapshot, which must be an ancestor.
  std::optional<int64_t> appended_after{};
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

struct WriteOptions {
  /// It must exist. The default is main.
  std::string branch{};
  /// Stages the snapshot under this name, on no branch, for Table::publish().
  std::string wap_id{};
  /// Added to the snapshot's summary.
  Properties summary{};
  std::stop_token stop{};
};

struct WriteResult {
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  /// Those that an overwrite took rows from, sorted: "day=2026-03-01/region=eu".
  std::vector<std::string> replaced_partitions{};
};

/// A branch or a tag. Limits that are not given follow the table's history.expire.* properties.
struct Ref {
  std::string name;
  /// In create_ref() and replace_ref(), the default is the current snapshot.
  std::optional<int64_t> snapshot_id{};
  bool is_tag = false;
  std::optional<int64_t> max_ref_age_ms{};
  /// These two are for branches.
  std::optional<int32_t> min_snapshots_to_keep{};
  std::optional<int64_t> max_snapshot_age_ms{};
};

struct ChangeOptions {
  /// The changes after this snapshot, which must be an ancestor of the last. The default is the
  /// table's start.
  std::optional<int64_t> after{};
  /// At most one of these two picks the last snapshot. The default is the current one.
  std::optional<int64_t> until{};
  std::string ref{};
  /// Makes a delete and an insert of one row into UPDATE_BEFORE and UPDATE_AFTER. A row is known by
  /// `key`, or else by the table's identifier fields, or else by its _row_id.
  bool pair_updates = false;
  std::vector<std::string> key{};
  /// Leaves out changes that later ones undo.
  bool net = false;
  std::stop_token stop{};
};

/// A change of columns, partitioning or sort order: see serac/alteration.h.
struct Alteration;

/// A table as of its last load, refresh or commit. Copies are cheap and independent; use one for
/// each thread that changes it. Each change is one atomic commit, durable when the call returns,
/// unless the table came from a Transaction. A change applies to the catalog's current version, and
/// is made again if it conflicts with another writer's.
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
  /// A snapshot, by default the current one, then its parent and so on.
  std::vector<SnapshotInfo> ancestors(std::optional<int64_t> snapshot_id = {}) const;
  std::vector<Ref> refs() const;

  Scan scan(const ScanOptions& options = {}) const;
  /// Reads a metadata table, such as "files" or "history".
  Rows inspect(std::string_view metadata_table) const;
  /// The rows that commits inserted and deleted, oldest commit first, each followed by
  /// _change_type, _change_ordinal and _commit_snapshot_id.
  Rows changes(const ChangeOptions& options = {}) const;

  /// A copy that stays at this version, whatever a Transaction does next, and can only be read.
  Table read_only() const;
  /// Moves to the catalog's current version.
  void refresh();

  /// Adds the rows, matching columns by name.
  WriteResult append(Rows rows, const WriteOptions& options = {});
  /// Filters are as in ScanOptions. This one cannot be empty: "true" deletes every row.
  WriteResult delete_where(std::string_view filter, const WriteOptions& options = {});
  /// Sets columns to literals in SQL's spelling: {{"status", "'paid'"}, {"note", "NULL"}}.
  WriteResult update_where(std::string_view filter, const Properties& values,
                           const WriteOptions& options = {});
  /// Replaces the rows that pass the filter, or all rows if it is empty.
  WriteResult overwrite(Rows rows, std::string_view filter = {}, const WriteOptions& options = {});
  /// Replaces the partitions that get rows.
  WriteResult overwrite_partitions(Rows rows, const WriteOptions& options = {});
  /// Updates the rows whose key is among those given, and inserts the others. The default key is
  /// the identifier fields. A key that is given twice is an error, and one that the table has twice
  /// ends with one row. From its second call on, a handle keeps an index of the keys.
  WriteResult upsert(Rows rows, const std::vector<std::string>& key = {},
                     const WriteOptions& options = {});
  /// Deletes the rows that equal one of these in its columns, without reading the table: it writes
  /// equality deletes. Returns the number of keys.
  int64_t delete_keys(Rows keys, const WriteOptions& options = {});

  /// Makes all the changes, in order, or none.
  void alter(const std::vector<Alteration>& changes);
  void update_properties(const Properties& set, const std::vector<std::string>& unset = {});

  void create_ref(const Ref& ref);
  /// Limits that are not given stay as they are.
  void replace_ref(const Ref& ref);
  void drop_ref(std::string_view name);
  /// Moves a branch to the snapshot of another ref, which must descend from its own.
  void fast_forward(std::string_view branch, std::string_view to);
  /// Makes an ancestor the current snapshot: this one, or the last before that time.
  void roll_back_to(int64_t snapshot_id);
  void roll_back_to_time(int64_t timestamp_ms);
  /// Takes any snapshot of the table.
  void set_current_snapshot(int64_t snapshot_id);
  /// Applies an append or a dynamic overwrite to the current snapshot.
  void cherry_pick(int64_t snapshot_id);
  /// Cherry-picks the snapshot that was staged under this name.
  void publish(std::string_view wap_id);

 private:
  friend struct Internals;
  struct State;
  explicit Table(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace serac
