#include "scan/scan_summary.h"

#include "base/error.h"
#include "scan/file_selector.h"

namespace serac {
namespace {

/// Strings and binary are cut, and writers disagree on the order of UUIDs.
bool has_tight_bounds(TypeId id) {
  return id != TypeId::String && id != TypeId::Binary && id != TypeId::Fixed && id != TypeId::Uuid;
}

void widen(std::optional<Value>& total, const std::optional<Value>& bound, bool is_upper) {
  if (!total) return;
  if (!bound ||
      (is_upper ? compare_total(*bound, *total) > 0 : compare_total(*bound, *total) < 0)) {
    total = bound;
  }
}

void add_range(ColumnRange& total, const ColumnRange& range) {
  total.may_have_null |= range.may_have_null;
  total.may_have_nan |= range.may_have_nan;
  if (!range.may_have_values) return;
  if (std::exchange(total.may_have_values, true)) {
    widen(total.lower, range.lower, false);
    widen(total.upper, range.upper, true);
  } else {
    total.lower = range.lower;
    total.upper = range.upper;
  }
}

/// Parquet widens a bound of zero to -0.0 or 0.0, whichever the file holds.
bool is_tight(const std::optional<Value>& bound) {
  const auto* floating = bound ? std::get_if<double>(&*bound) : nullptr;
  return bound && (floating == nullptr || *floating != 0);
}

}  // namespace

ScanSummary summarize_scan(const ScanSource& source, std::span<const int32_t> field_ids) {
  ScanSummary summary;
  std::vector<const Type*> types;
  for (const int32_t id : field_ids) {
    const Field* field = find_field(source.version.schema->fields, id);
    if (field == nullptr) fail(ErrorKind::Invalid, "the schema has no column with id {}", id);
    types.push_back(&field->type);
    summary.columns.push_back(
        {.range = {.may_have_null = false, .may_have_nan = false, .may_have_values = false},
         .nulls = 0});
  }

  std::vector<bool> is_loose(field_ids.size());
  FileSelector files(source, field_ids);
  while (const std::optional<ScanTask> task = files.next()) {
    ++summary.files;
    if (__builtin_add_overflow(summary.rows, task->file.record_count, &summary.rows)) {
      fail(ErrorKind::Corrupt, "the row count of '{}' is impossible", task->file.path);
    }
    summary.is_exact &= task->residual.op == Op::True && !task->has_deletes();
    for (size_t i = 0; i < field_ids.size(); ++i) {
      ColumnSummary& column = summary.columns[i];
      const ColumnRange range = files.range(field_ids[i], *types[i]);
      add_range(column.range, range);
      // ORC's statistics round them to milliseconds.
      if (task->file.format == FileFormat::Orc && is_timestamp(types[i]->id)) is_loose[i] = true;
      if (!range.may_have_null || !column.nulls) continue;
      const ColumnMetrics metrics = files.metrics(field_ids[i]);
      const bool is_counted = metrics.nulls && metrics.values == task->file.record_count;
      column.nulls = is_counted ? std::optional(*column.nulls + *metrics.nulls) : std::nullopt;
    }
  }

  for (size_t i = 0; i < field_ids.size(); ++i) {
    ColumnSummary& column = summary.columns[i];
    const ColumnRange& range = column.range;
    if (!summary.is_exact) column.nulls = std::nullopt;
    column.is_exact = summary.is_exact && !is_loose[i] && has_tight_bounds(types[i]->id) &&
                      !range.may_have_nan &&
                      (!range.may_have_values || (is_tight(range.lower) && is_tight(range.upper)));
  }
  return summary;
}

SnapshotSize snapshot_size(const TableState& table, const SnapshotPtr& snapshot) {
  const auto add = [](std::optional<int64_t>& total, std::optional<int64_t> count) {
    total = total && count ? std::optional(*total + *count) : std::nullopt;
  };
  SnapshotSize size;
  const auto manifests = read_manifest_list(table.context, *table.metadata, snapshot);
  for (const ManifestFile& manifest : *manifests) {
    ++size.manifests;
    if (manifest.holds_deletes) {
      size.has_deletes |= manifest.files.live() != 0;
    } else {
      add(size.files, manifest.files.live());
      add(size.rows, manifest.rows.live());
    }
  }
  return size;
}

}  // namespace serac
