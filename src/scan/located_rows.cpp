#include "scan/located_rows.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <numeric>
#include <utility>

#include "datafile/compact_arrays.h"
#include "scan/file_selector.h"
#include "scan/metadata_columns.h"
#include "scan/table_reader.h"

namespace serac {

void for_each_whole_file(ScanSource source, const Expr& filter,
                         const std::function<void(ScanTask)>& visit) {
  source.filter = filter;
  FileSelector files(std::move(source), {});
  files.keep_all_deletes();
  while (std::optional<ScanTask> task = files.next()) visit(std::move(*task));
}

std::vector<ScanTask> plan_whole_files(ScanSource source, const Expr& filter) {
  std::vector<ScanTask> tasks;
  for_each_whole_file(std::move(source), filter,
                      [&](ScanTask task) { tasks.push_back(std::move(task)); });
  return tasks;
}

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

}  // namespace serac
