#include "follow/row_feed.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <map>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "changelog/appends.h"
#include "changelog/changelog.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_values.h"
#include "expr/filter_parser.h"
#include "follow/json_values.h"
#include "scan/table_reader.h"

namespace serac::following {
namespace {

constexpr std::string_view kChangeType = "_change_type";
constexpr std::string_view kCommitSnapshot = "_commit_snapshot_id";
constexpr std::string_view kInsert = "INSERT";
/// What one thread renders at a time.
constexpr int64_t kSliceRows = 1024;

void check_can_send(const TableState& table, const Field& column, bool with_labels) {
  if (with_labels && (column.name == kChangeType || column.name == kCommitSnapshot)) {
    fail(ErrorKind::Invalid, "--changes adds {} to each row, so rename that column of {}",
         column.name, table.id.to_string());
  }
}

std::vector<int32_t> message_key(const Schema& schema, const FollowOptions& options) {
  if (options.to.empty()) return {};
  std::vector<int32_t> ids;
  for (const std::string& name : options.key) {
    const Field* column = find_field_named(schema.fields, name);
    ids.push_back(column != nullptr ? column->id : resolve_column(schema, split(name, '.')).id);
    for (const Field* field : path_to_field(schema.fields, ids.back())) {
      if (field->type.id != TypeId::List && field->type.id != TypeId::Map) continue;
      fail(ErrorKind::Invalid, "the column {} cannot be part of a key: its type is {}", field->name,
           field->type.to_string());
    }
  }
  if (!ids.empty()) return ids;
  // They are a set, which other writers may list in any order.
  ids = schema.identifier_field_ids;
  std::ranges::sort(ids);
  return ids;
}

/// A field outside any list or map. It is NULL where a struct around it is.
std::shared_ptr<arrow::Array> flattened(const Type& row_type, std::shared_ptr<arrow::Array> rows,
                                        int32_t field_id) {
  const Type* parent = &row_type;
  for (const Field* field : path_to_field(row_type.fields, field_id)) {
    const auto place = static_cast<int>(field - parent->fields.data());
    rows = unwrap(static_cast<const arrow::StructArray&>(*rows).GetFlattenedField(place));
    parent = &field->type;
  }
  return rows;
}

}  // namespace

/// Renders one batch of a step's rows, on any number of threads.
class RowFeed::Batch {
 public:
  Batch(const RowFeed& feed, const Step& step, const arrow::RecordBatch& batch)
      : feed_(feed),
        rows_(unwrap(batch.ToStructArray())),
        values_(feed.row_type_, rows_),
        after_type_(std::format("\",\"{}\":{}}}", kCommitSnapshot, step.snapshot->id)) {
    const Type& type = feed.row_type_;
    for (const int32_t id : feed.key_ids_) {
      key_.emplace_back(find_field(type.fields, id)->type, flattened(type, rows_, id));
    }
    if (step.rows != Step::Rows::Changed) return;
    change_types_ = std::static_pointer_cast<arrow::BinaryArray>(
        batch.column(static_cast<int>(type.fields.size())));
    for (const int32_t id : referenced_fields(feed.source_.filter)) {
      tested_[id] = flattened(type, rows_, id);
    }
  }

  Messages render(int64_t first, int64_t count) const {
    Messages messages;
    for (int64_t row = first; row < std::min(first + count, rows_->length()); ++row) {
      const std::string_view change = change_types_ ? change_types_->GetView(row) : kInsert;
      if (change != kInsert && !feed_.sends_changes_) continue;
      // A scan has applied the filter, but a changelog has not.
      if (change_types_ && !matches(feed_.source_.filter, row)) continue;
      values_.append(row, messages.lines);
      if (feed_.sends_changes_) append_labels(change, messages.lines);
      messages.lines += '\n';
      append_key(row, messages.keys);
      messages.ends.emplace_back(messages.lines.size(), messages.keys.size());
    }
    return messages;
  }

 private:
  bool matches(const Expr& filter, int64_t row) const {
    const auto holds = [&](const Expr& part) { return matches(part, row); };
    switch (filter.op) {
      case Op::True: return true;
      case Op::False: return false;
      case Op::And: return std::ranges::all_of(filter.children, holds);
      case Op::Or: return std::ranges::any_of(filter.children, holds);
      default: return passes(filter, value_at(filter.type, *tested_.at(filter.field_id), row));
    }
  }

  /// To the object that `out` ends with.
  void append_labels(std::string_view change, std::string& out) const {
    out.pop_back();
    if (!feed_.row_type_.fields.empty()) out += ',';
    out.append("\"").append(kChangeType).append("\":\"").append(change).append(after_type_);
  }

  /// Without names, so that renaming a column moves no key to another partition.
  void append_key(int64_t row, std::string& out) const {
    if (key_.empty()) return;
    out += '[';
    for (const JsonValues& column : key_) {
      column.append(row, out);
      out += ',';
    }
    out.back() = ']';
  }

  const RowFeed& feed_;
  const std::shared_ptr<arrow::Array> rows_;
  const JsonValues values_;
  const std::string after_type_;
  std::vector<JsonValues> key_;
  /// These two are for the rows of a changelog.
  std::shared_ptr<arrow::BinaryArray> change_types_;
  std::map<int32_t, std::shared_ptr<arrow::Array>> tested_;
};

RowFeed::RowFeed(const TableState& table, const FollowOptions& options, const std::stop_token& stop)
    : source_{table, current_version(*table.metadata), {}, stop}, sends_changes_(options.changes) {
  const Schema& schema = *source_.version.schema;
  for (const Field& column : schema.fields) check_can_send(table, column, sends_changes_);
  source_.filter = parse_filter(options.filter, schema);
  row_type_ = {.id = TypeId::Struct, .fields = schema.fields};
  key_ids_ = message_key(schema, options);
}

std::shared_ptr<arrow::RecordBatchReader> RowFeed::read(const Step& step) const {
  ScanSource source = source_;
  source.version.snapshot = step.snapshot;
  if (step.rows == Step::Rows::Changed) {
    Changelog changelog{.table = source.table, .last = source.version};
    changelog.snapshots.push_back(step.snapshot);
    return read_changelog(std::move(changelog), row_type_.fields, source.stop);
  }
  if (step.rows == Step::Rows::Appended) source = only_appends(source, {&step.snapshot, 1});
  return read_in_order(std::move(source), row_type_.fields);
}

int64_t RowFeed::send(const Step& step, Sink& sink) const {
  if (step.rows == Step::Rows::None) return 0;
  int64_t sent = 0;
  const auto reader = read(step);
  while (const auto rows = next_batch(*reader)) {
    const Batch batch(*this, step, *rows);
    std::vector<Messages> slices((rows->num_rows() + kSliceRows - 1) / kSliceRows);
    source_.table.context.runtime->pool.for_each(slices.size(), [&](size_t i) {
      slices[i] = batch.render(static_cast<int64_t>(i) * kSliceRows, kSliceRows);
    });
    for (const Messages& messages : slices) {
      throw_if_stopped(source_.stop);
      sink.send(messages);
      sent += std::ssize(messages.ends);
    }
  }
  return sent;
}

}  // namespace serac::following
