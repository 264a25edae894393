#include "scan/task_reader.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <format>

#include "base/cancellation.h"
#include "base/error.h"
#include "datafile/arrow_types.h"
#include "scan/deleted_rows.h"
#include "scan/key_bitmap.h"
#include "scan/metadata_columns.h"

namespace serac {
namespace {

std::vector<Field> with_file_column(std::vector<Field> fields) {
  fields.push_back({.name = "_file", .type = {TypeId::String}, .id = kFileColumnId});
  return fields;
}

std::map<int32_t, Value> constants_of(const TableMetadata& metadata, const DataFile& file) {
  std::map<int32_t, Value> constants{{kFileColumnId, file.path},
                                     {kSpecIdColumnId, int64_t{file.spec_id}}};
  const std::vector<PartitionField>& fields = metadata.spec(file.spec_id).fields;
  for (size_t i = 0; i < std::min(fields.size(), file.partition.size()); ++i) {
    if (fields[i].transform.kind == Transform::Kind::Identity) {
      constants.emplace(fields[i].source_id, file.partition[i]);
    }
  }
  return constants;
}

void count(ScanReading& scan, const ReadProgress& progress) {
  const auto add = [](std::atomic<int64_t>& total, int64_t amount) {
    if (amount != 0) total.fetch_add(amount, std::memory_order_relaxed);
  };
  const auto add_level = [&](ScanCounters::Level& total, ReadProgress::Level amounts) {
    add(total.read, amounts.read);
    add(total.skipped, amounts.skipped);
  };
  ScanCounters& counters = *scan.source.counters;
  add_level(counters.row_groups, progress.row_groups);
  add_level(counters.pages, progress.pages);
  add_level(counters.bytes, progress.bytes);
  add(scan.rows_covered, progress.rows);
}

void set_flags(const PositionSet& positions, const RowWindow& window, uint8_t value,
               std::vector<uint8_t>& flags) {
  const int64_t first = window.position;
  positions.for_each(first, first + window.rows, [&, out = flags.data()](auto some) {
    for (const int64_t position : some) out[position - first] = value;
  });
}

}  // namespace

ScanReading::ScanReading(ScanSource scan_source, ReadOptions read_options)
    : source(std::move(scan_source)),
      options(std::move(read_options)),
      fields(with_file_column(source.version.schema->fields)),
      name_mapping(name_mapping_of(source.table.metadata->properties)),
      plain_schema(to_arrow(options.columns)),
      deletes(source, name_mapping ? &*name_mapping : nullptr) {}

OpenTask::OpenTask(ScanReading& scan, ReadTask task) : scan_(scan), task_(std::move(task)) {
  FileRequest request{.schema = scan.fields,
                      .constants = constants_of(*scan.source.table.metadata, task_.file),
                      .name_mapping = scan.name_mapping ? &*scan.name_mapping : nullptr,
                      .filter = task_.residual,
                      .without_nan = task_.without_nan,
                      .report = [&scan](const ReadProgress& progress) { count(scan, progress); },
                      .table = scan.source.table.metadata.get()};
  primitive_columns_[kPositionColumnId] = kPositions;
  for (const Field& field : scan.options.columns) {
    if (field.id == kPositionColumnId || field.id == kPartitionColumnId) {
      output_columns_.push_back(field.id == kPositionColumnId ? kPositions : kPartition);
      continue;
    }
    output_columns_.push_back(request.columns.size());
    if (!is_nested(field.type.id)) primitive_columns_.emplace(field.id, request.columns.size());
    request.columns.push_back({&field});
  }
  for (const int32_t id : referenced_fields(task_.residual)) {
    if (primitive_columns_.contains(id)) continue;
    const FieldPath path = path_to_field(scan.fields, id);
    if (path.empty()) fail(ErrorKind::Invalid, "the filter tests field {}, which is unknown", id);
    add_tested_column(request, path);
  }
  for (const KeyedDeletes* deletes : scan.deletes.equality_deletes(task_)) {
    EqualityCheck& check = equality_checks_.emplace_back(deletes);
    for (const FieldPath& path : deletes->key)
      check.columns.push_back(add_tested_column(request, path));
  }
  file_ = decoding("data file", task_.file.path, [&] {
    return open_data_file(scan.source.table.context, task_.file, std::move(request));
  });
}

size_t OpenTask::add_tested_column(FileRequest& request, const FieldPath& path) {
  const auto [entry, is_new] = primitive_columns_.emplace(path.back()->id, request.columns.size());
  if (is_new) request.columns.push_back(path);
  return entry->second;
}

void OpenTask::start_fetching(const Expr& hint) {
  decoding("data file", task_.file.path, [&] { file_->start_fetching(hint); });
  if (!task_.position_deletes.empty()) load_deletes();
}

std::unique_ptr<RowCursor> OpenTask::next_part(const Expr& hint) {
  return decoding("data file", task_.file.path, [&] { return file_->next_part(hint); });
}

void OpenTask::load_deletes() {
  const std::lock_guard lock(mutex_);
  if (has_loaded_deletes_) return;
  deleted_positions_ = scan_.deletes.load_positions(task_);
  if (task_.except) deleted_positions_.add(*task_.except);
  for (EqualityCheck& check : equality_checks_)
    check.keys = scan_.deletes.load_keys(*check.deletes);
  has_loaded_deletes_ = true;
}

std::shared_ptr<arrow::RecordBatch> PartReader::next() {
  for (;;) {
    throw_if_stopped(task_->scan_.source.stop);
    tested_.clear();
    const auto window =
        decoding("data file", task_->task_.file.path, [&] { return cursor_->next(); });
    if (!window) return nullptr;
    window_ = *window;
    if (const RowSelection rows = select_rows(); rows.count > 0) return make_batch(rows);
  }
}

ArrayDataPtr PartReader::decode(size_t column, RowSelection rows) {
  if (column == OpenTask::kPositions) return position_column(window_.position, rows);
  return decoding("data file", task_->task_.file.path, [&] { return cursor_->read(column, rows); });
}

const ArrayDataPtr& PartReader::whole_column(size_t column) {
  ArrayDataPtr& array = tested_[column];
  if (!array) array = decode(column, {window_.rows});
  return array;
}

RowSelection PartReader::select_rows() {
  const bool has_deletes = task_->task_.has_deletes();
  if (window_.filter->op == Op::True && !has_deletes && task_->scan_.options.wanted_keys.empty()) {
    return {window_.rows};
  }
  const std::shared_ptr<const PositionSet>& only = task_->task_.only;
  flags_.assign(window_.rows, only ? 0 : 1);
  if (only) {
    set_flags(*only, window_, 1, flags_);
    if (!any_flag_set(flags_)) return {};
  }
  const auto column_of = [&](int32_t field_id) -> const arrow::ArrayData& {
    return *whole_column(task_->primitive_columns_.at(field_id));
  };
  filter_.apply(*window_.filter, column_of, flags_);
  keep_wanted_keys();
  if (!any_flag_set(flags_)) return {};
  if (has_deletes) apply_deletes();
  return select_flagged(flags_, offsets_);
}

void PartReader::keep_wanted_keys() {
  constexpr int kMostIdleWindows = 3;
  const std::vector<WantedKeys>& wanted = task_->scan_.options.wanted_keys;
  idle_windows_.resize(wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (idle_windows_[i] == kMostIdleWindows) continue;
    const size_t before = count_flags(flags_);
    if (before == 0) return;
    const size_t column = task_->primitive_columns_.at(wanted[i].field_id);
    wanted[i].keys->keep_members(*whole_column(column), flags_);
    idle_windows_[i] = count_flags(flags_) > before - before / 4 ? idle_windows_[i] + 1 : 0;
  }
}

void PartReader::apply_deletes() {
  task_->load_deletes();
  set_flags(task_->deleted_positions_, window_, 0, flags_);
  for (const OpenTask::EqualityCheck& check : task_->equality_checks_) {
    if (!any_flag_set(flags_)) return;
    apply_equality_deletes(check);
  }
}

/// Neither the file nor the deletes change, so the outcome is cached, and later scans need not
/// decode the key.
void PartReader::apply_equality_deletes(const OpenTask::EqualityCheck& check) {
  const ScanReading& scan = task_->scan_;
  // In a file without field ids, the mapping or else the schema says which column holds the key.
  if (scan.name_mapping) return look_up_keys(check, flags_);
  const ReadTask& task = task_->task_;
  const std::string key =
      std::format("{} {} {} {} {} {}", check.keys->serial_number(), scan.source.version.schema->id,
                  task.sequence_number, window_.position, window_.rows, task.file.path);
  ObjectCache& cache = scan.source.table.context.runtime->cache;
  std::shared_ptr<const DeletedRows> deleted = cache.find<DeletedRows>(key);
  if (!deleted) {
    if (count_flags(flags_) < flags_.size() / 2) return look_up_keys(check, flags_);
    std::vector<uint8_t> all(window_.rows, 1);
    look_up_keys(check, all);
    deleted = std::make_shared<const DeletedRows>(all);
    cache.put(key, deleted, deleted->memory_bytes());
  }
  deleted->clear_in(flags_);
}

void PartReader::look_up_keys(const OpenTask::EqualityCheck& check, std::span<uint8_t> flags) {
  std::vector<ArrayDataPtr> key;
  for (const size_t column : check.columns) key.push_back(whole_column(column));
  check.keys->clear_deleted(key, task_->task_.sequence_number, flags);
}

ArrayDataPtr PartReader::output_column(size_t place, RowSelection rows) {
  const ScanReading& scan = task_->scan_;
  const Field& field = scan.options.columns[place];
  const size_t column = task_->output_columns_[place];
  if (column == OpenTask::kPartition) {
    return partition_column(*scan.source.table.metadata, field.type, task_->task_.file, rows.count);
  }
  const auto tested = tested_.find(column);
  ArrayDataPtr array =
      tested != tested_.end() ? take_rows(tested->second, rows) : decode(column, rows);
  if (field.id != kRowIdColumnId && field.id != kLastUpdatedColumnId) return array;
  return inherit_lineage(field, std::move(array), task_->task_, window_.position, rows);
}

std::shared_ptr<arrow::RecordBatch> PartReader::make_batch(RowSelection rows) {
  const ScanReading& scan = task_->scan_;
  if (!schema_) schema_ = scan.plain_schema;
  arrow::ArrayDataVector columns;
  columns.reserve(task_->output_columns_.size());
  arrow::FieldVector retyped;
  for (int place = 0; place < schema_->num_fields(); ++place) {
    ArrayDataPtr array = output_column(place, rows);
    const std::shared_ptr<arrow::Field>& field = schema_->field(place);
    if (!scan.options.keep_encodings) {
      array = to_plain(std::move(array), field->type());
    } else if (!array->type->Equals(*field->type())) {
      if (retyped.empty()) retyped = schema_->fields();
      retyped[place] = field->WithType(array->type);
    }
    columns.push_back(std::move(array));
  }
  if (!retyped.empty()) schema_ = arrow::schema(std::move(retyped));
  return arrow::RecordBatch::Make(schema_, rows.count, std::move(columns));
}

}  // namespace serac
