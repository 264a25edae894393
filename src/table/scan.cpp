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

std::vector<Field> choose_columns(const TableMetadata& metadata, const Schema& schema,
                                  const std::vector<std::string>& names) {
  if (names.empty()) return schema.fields;
  const std::vector<Field> hidden = metadata_columns(metadata);
  std::vector<Field> columns;
  for (const std::string& name : names) {
    // A table's own column hides a metadata column of its name.
    const Field* found = find_field_named(schema.fields, name);
    if (found == nullptr) found = find_field_named(hidden, name);
    const Field& field = found != nullptr ? *found : resolve_column(schema, {&name, 1});
    if (std::ranges::contains(columns, field.id, &Field::id)) {
      fail(ErrorKind::Invalid, "the column {} is selected twice", field.name);
    }
    columns.push_back(field);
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
  const ScanSource source = state_->planned_source();
  if (source.tasks) {
    for (const ScanTask& task : *source.tasks) files.push_back(planned_file(task));
    return files;
  }
  ScanPlan plan(source);
  while (const std::optional<ScanTask> task = plan.next()) files.push_back(planned_file(*task));
  return files;
}

}  // namespace serac
