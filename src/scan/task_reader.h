#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "datafile/row_filter.h"
#include "scan/delete_loader.h"
#include "scan/table_reader.h"

namespace serac {

/// What all the splits of a scan share.
struct ScanReading {
  ScanReading(ScanSource scan_source, ReadOptions read_options);

  const ScanSource source;
  const ReadOptions options;
  /// The version's fields, and _file.
  const std::vector<Field> fields;
  const std::optional<NameMapping> name_mapping;
  const std::shared_ptr<arrow::Schema> plain_schema;
  DeleteLoader deletes;
  std::atomic<int64_t> rows_covered = 0;
};

struct ReadTask : ScanTask {
  /// The filter's fields that, by the manifest, hold no NaN.
  std::vector<int32_t> without_nan{};
};

/// A task whose file is open. Errors name the file that is at fault.
class OpenTask {
 public:
  OpenTask(ScanReading& scan, ReadTask task);

  const DataFile& file() const { return task_.file; }
  /// As DataFileReader's, and it loads the position deletes.
  void start_fetching(const Expr& hint);
  /// As DataFileReader's. Not thread-safe, but other threads may be reading earlier parts.
  std::unique_ptr<RowCursor> next_part(const Expr& hint);

 private:
  friend class PartReader;

  /// These stand for _pos and _partition among the indexes of the file reader's columns.
  static constexpr size_t kPositions = -1;
  static constexpr size_t kPartition = -2;

  struct EqualityCheck {
    const KeyedDeletes* deletes = nullptr;
    std::vector<size_t> columns;
    std::shared_ptr<const KeyTable> keys;
  };

  size_t add_tested_column(FileRequest& request, const FieldPath& path);
  /// Put off until some row could be returned.
  void load_deletes();

  ScanReading& scan_;
  const ReadTask task_;
  std::unique_ptr<DataFileReader> file_;
  std::vector<size_t> output_columns_;
  /// The primitives that are read, by field id.
  std::map<int32_t, size_t> primitive_columns_;

  std::mutex mutex_;
  bool has_loaded_deletes_ = false;
  PositionSet deleted_positions_;
  std::vector<EqualityCheck> equality_checks_;
};

/// Filters one part of a task's file and applies its deletes. It decodes the columns that decide a
/// row's fate first, and the others only for the rows that are left.
class PartReader {
 public:
  PartReader(std::shared_ptr<OpenTask> task, std::unique_ptr<RowCursor> cursor)
      : task_(std::move(task)), cursor_(std::move(cursor)) {}

  /// As Split's.
  std::shared_ptr<arrow::RecordBatch> next();

 private:
  RowSelection select_rows();
  void keep_wanted_keys();
  void apply_deletes();
  void apply_equality_deletes(const OpenTask::EqualityCheck& check);
  void look_up_keys(const OpenTask::EqualityCheck& check, std::span<uint8_t> flags);
  ArrayDataPtr decode(size_t column, RowSelection rows);
  const ArrayDataPtr& whole_column(size_t column);
  ArrayDataPtr output_column(size_t place, RowSelection rows);
  std::shared_ptr<arrow::RecordBatch> make_batch(RowSelection rows);

  std::shared_ptr<OpenTask> task_;
  std::unique_ptr<RowCursor> cursor_;
  RowWindow window_;
  RowFilter filter_;
  /// The columns that were decoded for the whole window.
  std::map<size_t, ArrayDataPtr> tested_;
  /// For each of the wanted keys, the windows in a row of which it spared little.
  std::vector<int> idle_windows_;
  std::vector<uint8_t> flags_;
  std::vector<uint32_t> offsets_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace serac
