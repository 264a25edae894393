#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "changelog/appends.h"
#include "changelog/snapshot_range.h"
#include "datafile/arrow_stream.h"
#include "expr/filter_parser.h"
#include "scan/metadata_columns.h"
#include "scan/scan_summary.h"
#include "scan/table_reader.h"
#include "table/internals.h"
#include "tasks/envelope.h"

namespace serac {

struct Scan::State {
  ScanSource source;
  std::vector<Field> columns;
  std::optional<int64_t> limit;
  /// If given, only what the appends among these added is read.
  std::optional<std::vector<SnapshotPtr>> increment{};

  ScanSource planned_source() const {
    return increment ? only_appends(source, *increment) : source;
  }
};

namespace {

TableVersion choose_version(const TableMetadata& metadata, const ScanOptions& options) {
  const bool chosen[] = {options.snapshot_id.has_value(), !options.ref.empty(),
                         options.as_of_ms.has_value()};
  if (std::ranges::count(chosen, true) > 1) {
    fail(ErrorKind::Invalid, "a scan takes only one of snapshot_id, ref and as_of_ms");
  }
  if (options.snapshot_id) return version_by_id(metadata, *options.snapshot_id);
  if (options.as_of_ms) return version_as_of(metadata, *options.as_of_ms);
  return options.ref.empty() ? current_version(metadata) : version_by_ref(metadata, options.ref);
}

void add_once(const Field& field, std::vector<Field>& columns) {
  if (std::ranges::contains(columns, field.id, &Field::id)) {
    fail(ErrorKind::Invalid, "the column {} is selected twice", field.name);
  }
  columns.push_back(field);
}

std::vector<Field> choose_columns(const TableMetadata& metadata, const Schema& schema,
                                  const std::vector<std::string>& names) {
  if (names.empty()) return schema.fields;
  const std::vector<Field> hidden = metadata_columns(metadata);
  std::vector<Field> columns;
  for (const std::string& name : names) {
    // A table's own column hides a metadata column of its name.
    const Field* found = find_field_named(schema.fields, name);
    if (found == nullptr) found = find_field_named(hidden, name);
    add_once(found != nullptr ? *found : resolve_column(schema, {&name, 1}), columns);
  }
  return columns;
}

ScanSummary summarize(const ScanSource& source) {
  if (!source.tasks) return summarize_scan(source);
  ScanSummary summary;
  for (const ScanTask& task : *source.tasks) {
    if (__builtin_add_overflow(summary.rows, task.file.record_count, &summary.rows)) {
      fail(ErrorKind::Corrupt, "the row count of '{}' is impossible", task.file.path);
    }
    summary.is_exact &= task.residual.op == Op::True;
  }
  return summary;
}

void for_each_task(const ScanSource& source, const std::function<void(const ScanTask&)>& visit) {
  if (source.tasks) {
    std::ranges::for_each(*source.tasks, visit);
    return;
  }
  ScanPlan plan(source);
  while (const std::optional<ScanTask> task = plan.next()) visit(*task);
}

PlannedFile planned_file(const ScanTask& task) {
  PlannedFile file{task.file.path, task.file.record_count, task.file.file_size};
  for (const DeleteFilePtr& deletes : task.position_deletes)
    file.delete_files.push_back(deletes->file.path);
  for (const auto& list : task.equality_deletes) {
    for (const DeleteFilePtr& deletes : *list) {
      if (deletes->sequence_number > task.sequence_number)
        file.delete_files.push_back(deletes->file.path);
    }
  }
  return file;
}

}  // namespace

Scan Internals::scan(const TableState& table, const ScanOptions& options) {
  if (options.limit.value_or(0) < 0) fail(ErrorKind::Invalid, "a scan's limit cannot be negative");
  const TableVersion version = choose_version(*table.metadata, options);
  auto state = std::make_shared<Scan::State>(
      ScanSource{table, version, parse_filter(options.filter, *version.schema), options.stop},
      choose_columns(*table.metadata, *version.schema, options.columns), options.limit);
  if (options.appended_after) {
    state->increment = snapshots_after(table, options.appended_after, version.snapshot);
  }
  return Scan(std::move(state));
}

Schema Scan::schema() const {
  return {.fields = state_->columns, .id = state_->source.version.schema->id};
}

Rows Scan::read() const {
  return export_rows(read_in_order(state_->planned_source(), state_->columns, state_->limit));
}

int64_t Scan::count() const {
  const ScanSource source = state_->planned_source();
  const ScanSummary summary = summarize(source);
  if (summary.is_exact) return std::min(summary.rows, state_->limit.value_or(summary.rows));
  const auto reader = read_in_order(source, {}, state_->limit);
  int64_t rows = 0;
  while (const auto batch = next_batch(*reader)) rows += batch->num_rows();
  return rows;
}

std::vector<PlannedFile> Scan::files() const {
  std::vector<PlannedFile> files;
  for_each_task(state_->planned_source(),
                [&](const ScanTask& task) { files.push_back(planned_file(task)); });
  return files;
}

std::vector<Task> split_scan(const Scan& scan, int64_t task_bytes) {
  const auto& state = Internals::state(scan);
  if (state.limit) fail(ErrorKind::Invalid, "a scan with a limit cannot be split into tasks");
  std::vector<ScanTask> files;
  std::vector<int64_t> sizes;
  for_each_task(state.planned_source(), [&](const ScanTask& task) {
    files.push_back(task);
    sizes.push_back(task.file.file_size);
  });
  const TableState& table = state.source.table;
  const TaskHead head{TaskKind::Read, table.id, definition_of(*table.metadata)};
  std::vector<Task> tasks;
  size_t first = 0;
  for (const size_t end : ends_of_runs(sizes, task_bytes)) {
    Packer packer;
    packer.pack(state.source.version.schema->id, state.columns,
                std::span(files).subspan(first, end - first));
    tasks.push_back(seal_task(head, packer.take()));
    first = end;
  }
  return tasks;
}

Rows read_task(const Table& table, const Task& task,
               const std::optional<std::vector<std::string>>& columns,
               const std::stop_token& stop) {
  OpenedTask opened = open_task(task);
  if (opened.head.kind != TaskKind::Read) {
    fail(ErrorKind::Invalid, "this task is not part of a scan, so it is for run_task()");
  }
  ScanSource source{.table = opened.table(Internals::state(table).context), .stop = stop};
  source.version.schema = &source.table.metadata->schema(opened.body.unpack<int32_t>());
  const Schema all{opened.body.unpack<std::vector<Field>>()};
  source.tasks =
      std::make_shared<std::vector<ScanTask>>(opened.body.unpack<std::vector<ScanTask>>());
  if (!columns) return export_rows(read_in_order(std::move(source), all.fields));
  std::vector<Field> chosen;
  for (const std::string& name : *columns) add_once(resolve_column(all, {&name, 1}), chosen);
  return export_rows(read_in_order(std::move(source), std::move(chosen)));
}

}  // namespace serac
