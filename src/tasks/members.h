#pragma once

#include <tuple>

#include "scan/scan_plan.h"
#include "serac/migration.h"
#include "tasks/packing.h"
#include "write/file_layout.h"

// What tasks carry of each struct. Structured bindings make a new member an error here.

namespace serac {

auto members_of(MaybeConst<Type> auto& type) {
  auto& [id, precision, scale, length, parameters, fields] = type;
  return std::tie(id, precision, scale, length, parameters, fields);
}

auto members_of(MaybeConst<Field> auto& field) {
  auto& [name, type, required, doc, initial_default, write_default, id] = field;
  return std::tie(name, type, required, doc, initial_default, write_default, id);
}

auto members_of(MaybeConst<Expr> auto& expr) {
  auto& [op, field_id, type, values, children] = expr;
  return std::tie(op, field_id, type, values, children);
}

auto members_of(MaybeConst<TableId> auto& id) {
  auto& [space, name] = id;
  return std::tie(space, name);
}

auto members_of(MaybeConst<ColumnMetrics> auto& metrics) {
  auto& [field_id, size, values, nulls, nans, lower, upper] = metrics;
  return std::tie(field_id, size, values, nulls, nans, lower, upper);
}

auto members_of(MaybeConst<DataFile> auto& file) {
  auto& [content, format, path, spec_id, partition, rows, size, metrics, key, splits, equality_ids,
         order_id, first_row_id, referenced, content_offset, content_size] = file;
  return std::tie(content, format, path, spec_id, partition, rows, size, metrics, key, splits,
                  equality_ids, order_id, first_row_id, referenced, content_offset, content_size);
}

auto members_of(MaybeConst<DeleteFile> auto& deletes) {
  auto& [file, sequence_number] = deletes;
  return std::tie(file, sequence_number);
}

/// Only for those that a plan made, which have no `except` and no `only`.
auto members_of(MaybeConst<ScanTask> auto& task) {
  auto& [file, sequence_number, residual, positions, equalities, except, only] = task;
  return std::tie(file, sequence_number, residual, positions, equalities);
}

auto members_of(MaybeConst<Transform> auto& transform) {
  auto& [kind, parameter, unknown_name] = transform;
  return std::tie(kind, parameter, unknown_name);
}

auto members_of(MaybeConst<SortField> auto& field) {
  auto& [source_id, transform, descending, nulls_first, source_ids] = field;
  return std::tie(source_id, transform, descending, nulls_first, source_ids);
}

auto members_of(MaybeConst<FileLayout> auto& layout) {
  auto& [content, fields, spec_id, partition, order_id, is_sorted, order, z_order, properties] =
      layout;
  return std::tie(content, fields, spec_id, partition, order_id, is_sorted, order, z_order,
                  properties);
}

auto members_of(MaybeConst<MigratedPartition> auto& partition) {
  auto& [name, files, rows] = partition;
  return std::tie(name, files, rows);
}

}  // namespace serac
