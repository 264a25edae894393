#include "modify/rewrite.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <utility>

#include "base/error.h"
#include "modify/parallel_writes.h"
#include "scan/metadata_columns.h"
#include "scan/task_reader.h"
#include "write/table_writer.h"

namespace serac {
namespace {

constexpr int64_t kMiB = int64_t{1} << 20;
/// How much of a part is made ready before its turn.
constexpr int64_t kMostBytesAhead = 64 * kMiB;

/// A part of a file, whose first rows any thread can decode.
class PartCopy {
 public:
  explicit PartCopy(PartReader reader) : reader_(std::move(reader)) {}

  void read_ahead(const TableWriter& writer, int64_t bytes) {
    while ((next_ = reader_.next()) && bytes > 0 && writer.can_prepare(*next_)) {
      bytes -= ready_.emplace_back(writer.prepare(*next_)).bytes();
    }
  }

  void write_all(TableWriter& writer) {
    for (PreparedRows& rows : ready_) writer.write(std::move(rows));
    for (; next_; next_ = reader_.next()) writer.write(next_);
  }

 private:
  PartReader reader_;
  std::vector<PreparedRows> ready_;
  /// Null at the end.
  std::shared_ptr<arrow::RecordBatch> next_;
};

std::vector<DataFile> rewrite_file(ScanReading& scan, const ScanTask& task, FileLayout layout,
                                   size_t threads) {
  Runtime& runtime = *scan.source.table.context.runtime;
  if (task.file.spec_id == layout.spec_id) layout.partition = task.file.partition;
  layout.is_sorted = task.file.sort_order_id == layout.sort_order_id;
  TableWriter writer(scan.source.table, std::move(layout), scan.source.stop);

  const int64_t bytes_ahead =
      threads == 1 ? 0
                   : std::min(kMostBytesAhead, runtime.memory.limit() / 4 / runtime.pool.size());
  const auto file = std::make_shared<OpenTask>(scan, ReadTask{task});
  for (;;) {
    std::deque<PartCopy> parts;
    while (parts.size() < threads) {
      auto cursor = file->next_part(always(true));
      if (!cursor) break;
      parts.emplace_back(PartReader(file, std::move(cursor)));
    }
    if (parts.empty()) return writer.finish();
    runtime.pool.for_each(parts.size(),
                          [&](size_t i) { parts[i].read_ahead(writer, bytes_ahead); });
    for (; !parts.empty(); parts.pop_front()) parts.front().write_all(writer);
  }
}

/// How many files can be under way at once. Each holds up to a row group or two, unless it sorts.
size_t count_lanes(const ScanSource& source, std::span<const ScanTask> tasks,
                   const FileLayout& layout) {
  constexpr int64_t kCompression = 8;
  constexpr int64_t kMostHeld = 256 * kMiB;
  const bool has_order = !source.table.metadata->sort_order().fields.empty();
  int64_t most = 1;
  for (const ScanTask& task : tasks) {
    const DataFile& file = task.file;
    const int64_t bytes =
        std::max(file.file_size * kCompression, file.record_count * std::ssize(layout.fields) * 8);
    const bool sorts = has_order && file.sort_order_id != layout.sort_order_id;
    most = std::max(most, sorts ? bytes : std::min(bytes, kMostHeld));
  }
  const Runtime& runtime = *source.table.context.runtime;
  return std::clamp<int64_t>(runtime.memory.limit() / 2 / most, 1,
                             std::min<int64_t>(runtime.pool.size(), std::ssize(tasks)));
}

}  // namespace

FileLayout layout_with_lineage(const TableMetadata& metadata) {
  FileLayout layout = data_layout(metadata);
  if (metadata.format_version < 3) return layout;
  for (const int32_t id : {kRowIdColumnId, kLastUpdatedColumnId}) {
    Field column = metadata_column(metadata, id);
    // Readers go by id, but a file's names must differ, and the table may have taken this one.
    while (std::ranges::contains(layout.fields, column.name, &Field::name)) column.name += '_';
    layout.fields.push_back(std::move(column));
  }
  return layout;
}

void rewrite_files(const ScanSource& source, std::span<const ScanTask> tasks,
                   std::vector<DataFile>& added) {
  const FileLayout layout = layout_with_lineage(*source.table.metadata);
  for (const Field& field : layout.fields) {
    if (!holds_opaque(field.type)) continue;
    fail(ErrorKind::Unsupported,
         "rewriting the files of {} would lose column '{}', as this version cannot copy the type "
         "{}; to delete rows, set write.delete.mode to merge-on-read",
         source.table.id.to_string(), field.name, field.type.to_string());
  }
  ScanReading scan(source, {.columns = layout.fields, .keep_encodings = true});
  ThreadPool& pool = source.table.context.runtime->pool;
  const size_t lanes = count_lanes(source, tasks, layout);
  write_side_by_side(pool, lanes, tasks.size(), added, [&](size_t i) {
    return rewrite_file(scan, tasks[i], layout, (pool.size() + lanes - 1) / lanes);
  });
}

}  // namespace serac
