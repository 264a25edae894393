#include "modify/rewrite.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "modify/parallel_writes.h"
#include "scan/metadata_columns.h"
#include "scan/task_reader.h"
#include "write/table_writer.h"

namespace serac {
namespace {

/// How many rows are made ready before their turn.
constexpr int64_t kMostBytesAhead = 64 * kMiB;

/// A split whose first rows any thread can decode.
class SplitCopy {
 public:
  explicit SplitCopy(std::unique_ptr<Split> split) : split_(std::move(split)) {}

  /// Returns the memory that it then holds.
  int64_t read_ahead(const TableWriter& writer, int64_t most_bytes) {
    constexpr int64_t kBookkeepingBytes = 16 << 10;
    int64_t bytes = kBookkeepingBytes;
    while ((next_ = split_->next()) && bytes < most_bytes && writer.can_prepare(*next_)) {
      bytes += ready_.emplace_back(writer.prepare(*next_)).bytes();
    }
    if (next_) return std::max(bytes, most_bytes);
    split_ = nullptr;
    return bytes;
  }

  void write_all(TableWriter& writer) {
    for (PreparedRows& rows : ready_) writer.write(std::move(rows));
    for (; next_; next_ = split_->next()) writer.write(next_);
  }

 private:
  std::unique_ptr<Split> split_;
  std::vector<PreparedRows> ready_;
  /// Null at the end.
  std::shared_ptr<arrow::RecordBatch> next_;
};

/// Keeps the rows in order. Threads that are not busy encoding help to decode.
void copy_rows(TableReader& reader, TableWriter& writer, Runtime& runtime, size_t threads) {
  const int64_t bytes_ahead =
      threads == 1 ? 1
                   : std::min(kMostBytesAhead, runtime.memory.limit() / 4 / runtime.pool.size());
  std::mutex mutex;
  std::deque<SplitCopy> splits;
  const auto take_split = [&]() -> SplitCopy* {
    const std::lock_guard lock(mutex);
    std::unique_ptr<Split> split = reader.next_split();
    return split ? &splits.emplace_back(std::move(split)) : nullptr;
  };
  for (;;) {
    std::atomic<int64_t> bytes = 0;
    runtime.pool.for_each(threads, [&](size_t) {
      while (SplitCopy* copy = bytes < bytes_ahead ? take_split() : nullptr) {
        bytes += copy->read_ahead(writer, bytes_ahead);
      }
    });
    if (splits.empty()) return;
    for (; !splits.empty(); splits.pop_front()) splits.front().write_all(writer);
  }
}

/// One file that is in the table's order stays so when it is copied. No file says whether it is in
/// a z-order, so one that is copied only to lose rows is taken to be.
bool keeps_order(std::span<const ScanTask> group, const FileLayout& layout) {
  return group.size() == 1 && layout.sort_fields.empty() &&
         group[0].file.sort_order_id == layout.sort_order_id &&
         (layout.z_order.empty() || group[0].except);
}

bool has_order(const FileLayout& layout) {
  return !layout.sort_fields.empty() || !layout.z_order.empty() ||
         layout.sort_order_id.value_or(0) != 0;
}

std::vector<DataFile> rewrite_group(ScanReading& scan, std::span<const ScanTask> group,
                                    FileLayout layout, size_t threads) {
  if (group[0].file.spec_id == layout.spec_id) layout.partition = group[0].file.partition;
  layout.is_sorted = keeps_order(group, layout);
  TableWriter writer(scan.source.table, std::move(layout), scan.source.stop);
  TableReader reader(scan, group);
  copy_rows(reader, writer, *scan.source.table.context.runtime, threads);
  return writer.finish();
}

/// How many groups can be under way at once. Each holds up to a row group or two, unless it sorts.
size_t count_lanes(const Runtime& runtime, std::span<const std::span<const ScanTask>> groups,
                   const FileLayout& layout) {
  constexpr int64_t kCompression = 8;
  constexpr int64_t kMostHeld = 256 * kMiB;

  int64_t most = 1;
  for (const std::span<const ScanTask> group : groups) {
    int64_t bytes = 0;
    for (const ScanTask& task : group) {
      bytes += std::max(task.file.file_size * kCompression,
                        task.file.record_count * std::ssize(layout.fields) * 8);
    }
    const bool sorts = has_order(layout) && !keeps_order(group, layout);
    most = std::max(most, sorts ? bytes : std::min(bytes, kMostHeld));
  }
  return std::clamp<int64_t>(runtime.memory.limit() / 2 / most, 1,
                             std::min<int64_t>(runtime.pool.size(), std::ssize(groups)));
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

bool copies_in_order(std::span<const ScanTask> group, const FileLayout& layout) {
  return group[0].file.spec_id == layout.spec_id &&
         (!has_order(layout) || keeps_order(group, layout));
}

void rewrite_groups(const ScanSource& source, const FileLayout& layout,
                    std::span<const std::span<const ScanTask>> groups, size_t most_at_once,
                    std::vector<std::vector<DataFile>>& added) {
  added.resize(groups.size());
  if (groups.empty()) return;
  ScanReading scan(source, {.columns = layout.fields, .keep_encodings = true});
  Runtime& runtime = *source.table.context.runtime;
  const size_t lanes = std::min(most_at_once, count_lanes(runtime, groups, layout));
  run_side_by_side(runtime.pool, lanes, groups.size(), [&](size_t i) {
    added[i] = rewrite_group(scan, groups[i], layout, (runtime.pool.size() + lanes - 1) / lanes);
  });
}

void rewrite_files(const ScanSource& source, std::span<const ScanTask> tasks,
                   std::vector<DataFile>& added) {
  std::vector<std::span<const ScanTask>> groups;
  for (const ScanTask& task : tasks) groups.emplace_back(&task, 1);
  collect_written(added, [&](std::vector<std::vector<DataFile>>& written) {
    rewrite_groups(source, layout_with_lineage(*source.table.metadata), groups, SIZE_MAX, written);
  });
}

}  // namespace serac
