#include "server/routes/task_page.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "spec/value_text.h"

namespace serac::server {
namespace {

constexpr size_t kPageBytes = size_t{4} << 20;

void write_metric(JsonWriter& out, std::string_view key, const DataFile& file, auto member) {
  const auto has = [&](const ColumnMetrics& column) { return (column.*member).has_value(); };
  if (std::ranges::none_of(file.metrics, has)) return;
  out.key(key).begin_object().key("keys").begin_array();
  for (const ColumnMetrics& column : file.metrics) {
    if (has(column)) out.number(column.field_id);
  }
  out.end_array().key("values").begin_array();
  for (const ColumnMetrics& column : file.metrics) {
    if (!has(column)) continue;
    // Bounds go as Java sends them: the bytes of the manifest.
    if constexpr (std::is_same_v<decltype(member), decltype(&ColumnMetrics::lower)>) {
      out.string(to_hex(*(column.*member)));
    } else {
      out.number(*(column.*member));
    }
  }
  out.end_array().end_object();
}

void write_optional_members(JsonWriter& out, const DataFile& file) {
  const auto write_number = [&](std::string_view key, std::optional<int64_t> value) {
    if (value) out.key(key).number(*value);
  };
  write_number("sort-order-id", file.sort_order_id);
  write_number("first-row-id", file.first_row_id);
  write_number("content-offset", file.content_offset);
  write_number("content-size-in-bytes", file.content_size);
  if (file.key_metadata) out.key("key-metadata").string(to_hex(*file.key_metadata));
  if (file.referenced_data_file) out.key("referenced-data-file").string(*file.referenced_data_file);
  if (file.content == FileContent::EqualityDeletes) {
    out.key("equality-ids").begin_array();
    for (const int32_t id : file.equality_ids) out.number(id);
    out.end_array();
  }
  if (file.content != FileContent::Data) return;
  write_metric(out, "value-counts", file, &ColumnMetrics::values);
  write_metric(out, "null-value-counts", file, &ColumnMetrics::nulls);
  write_metric(out, "nan-value-counts", file, &ColumnMetrics::nans);
  write_metric(out, "lower-bounds", file, &ColumnMetrics::lower);
  write_metric(out, "upper-bounds", file, &ColumnMetrics::upper);
}

void append_item(std::string& list, std::string_view json) {
  list.append(list.empty() ? "" : ",").append(json);
}

}  // namespace

void TaskPage::add(const ScanTask& task) {
  JsonWriter out;
  out.begin_object()
      .key("data-file")
      .raw(file_json(task.file))
      .key("residual-filter")
      .raw(residual_);
  if (task.has_deletes()) {
    out.key("delete-file-references").begin_array();
    for (const DeleteFilePtr& file : task.position_deletes) out.number(number_of(file));
    for (const auto& list : task.equality_deletes) {
      for (const DeleteFilePtr& file : *list) {
        if (file->sequence_number > task.sequence_number) out.number(number_of(file));
      }
    }
    out.end_array();
  }
  append_item(tasks_, out.end_object().take());
  ++count_;
}

bool TaskPage::is_full() const { return tasks_.size() + deletes_.size() >= kPageBytes; }

void TaskPage::write(JsonWriter& out) const {
  if (!deletes_.empty()) out.key("delete-files").raw('[' + deletes_ + ']');
  out.key("file-scan-tasks").raw('[' + tasks_ + ']');
}

std::string TaskPage::file_json(const DataFile& file) {
  constexpr std::array kContents{"data", "position-deletes", "equality-deletes"};
  const auto [type, is_new] = partition_types_.try_emplace(file.spec_id);
  if (is_new) type->second = metadata_.partition_type(metadata_.spec(file.spec_id));
  JsonWriter out;
  out.begin_object()
      .key("spec-id")
      .number(file.spec_id)
      .key("content")
      .string(kContents.at(static_cast<size_t>(file.content)));
  out.key("file-path")
      .string(file.path)
      .key("file-format")
      .string(to_lower(file_format_name(file.format)));
  out.key("partition").begin_array();
  for (size_t i = 0; i < file.partition.size(); ++i) {
    if (const double* number = std::get_if<double>(&file.partition[i]);
        number != nullptr && !std::isfinite(*number)) {
      fail(ErrorKind::Unsupported,
           "the protocol cannot hold a partition value of {}; set scan-planning-mode to client",
           *number);
    }
    out.raw(value_to_json(type->second.fields.at(i).type, file.partition[i]));
  }
  out.end_array()
      .key("file-size-in-bytes")
      .number(file.file_size)
      .key("record-count")
      .number(file.record_count);
  write_optional_members(out, file);
  return out.end_object().take();
}

int64_t TaskPage::number_of(const DeleteFilePtr& file) {
  const auto [place, is_new] = delete_numbers_.try_emplace(file, std::ssize(delete_numbers_));
  if (is_new) append_item(deletes_, file_json(file->file));
  return place->second;
}

}  // namespace serac::server
