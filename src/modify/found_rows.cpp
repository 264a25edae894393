#include "modify/found_rows.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "scan/metadata_columns.h"
#include "scan/table_reader.h"

namespace serac {

void scan_in_parallel(ScanSource source, std::vector<ScanTask> tasks, std::vector<Field> columns,
                      const std::function<void(const LocatedRows&)>& visit) {
  if (tasks.empty()) return;
  ThreadPool& pool = source.table.context.runtime->pool;
  std::vector<int> wanted(columns.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  for (const int32_t id : {kFileColumnId, kPositionColumnId}) {
    columns.push_back(metadata_column(*source.table.metadata, id));
  }
  source.tasks = std::make_shared<const std::vector<ScanTask>>(std::move(tasks));
  TableReader reader(std::move(source), {.columns = std::move(columns), .keep_encodings = true});
  pool.for_each(pool.size(), [&](size_t) {
    while (const auto split = reader.next_split()) {
      while (const auto batch = split->next()) {
        const arrow::ArrayDataVector& arrays = batch->column_data();
        visit({SlotBytes(*arrays[wanted.size()])[0],
               std::span(arrays.back()->GetValues<int64_t>(1), batch->num_rows()),
               batch->SelectColumns(wanted).ValueUnsafe()});
      }
    }
  });
}

int64_t FoundRows::add(std::string_view file, std::span<const int64_t> positions) {
  if (positions.empty()) return 0;
  if (std::ranges::min(positions) < 0) {
    fail(ErrorKind::Invalid, "a row of '{}' has a negative position", file);
  }
  const std::lock_guard lock(mutex_);
  auto entry = by_file_.find(file);
  if (entry == by_file_.end())
    entry = by_file_.emplace(file, std::make_shared<PositionSet>()).first;
  PositionSet& known = *entry->second;
  const int64_t before = known.size();
  known.add(positions);
  return known.size() - before;
}

void FoundRows::match(const std::vector<ScanTask>& tasks, std::vector<FileLoss>& losses) {
  for (const ScanTask& task : tasks) {
    const auto entry = by_file_.find(task.file.path);
    if (entry == by_file_.end()) continue;
    const int64_t rows = task.file.record_count;
    if (entry->second->count_below(rows) != entry->second->size()) {
      fail(ErrorKind::Invalid, "a position lies beyond the {} rows of '{}'", rows, task.file.path);
    }
    losses.push_back({task, entry->second});
  }
  // Only now, so that a file that is listed twice comes to light.
  for (const FileLoss& loss : losses) by_file_.erase(loss.task.file.path);
}

}  // namespace serac
