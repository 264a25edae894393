#include "scan/metadata_tables.h"

#include <arrow/array/builder_nested.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <deque>
#include <ranges>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_types.h"
#include "datafile/arrow_values.h"
#include "scan/metadata_tables/metadata_table.h"

namespace serac {
namespace {

constexpr int64_t kBatchRows = 8192;

constexpr auto kNames = std::to_array<std::string_view>(
    {"snapshots", "history", "refs", "metadata_log_entries", "partitions", "position_deletes",
     "manifests", "entries", "files", "data_files", "delete_files", "all_manifests", "all_entries",
     "all_files", "all_data_files", "all_delete_files"});

MetadataTable table_named(const TableMetadata& metadata, std::string_view name) {
  if (!std::ranges::contains(kNames, name)) {
    fail(ErrorKind::NotFound, "there is no metadata table {}; there are {}", name,
         join(std::vector<std::string>(kNames.begin(), kNames.end()), ", "));
  }
  if (name == "snapshots") return snapshots_table();
  if (name == "history") return history_table();
  if (name == "refs") return refs_table();
  if (name == "metadata_log_entries") return metadata_log_table();
  if (name == "partitions") return partitions_table(metadata);
  if (name == "position_deletes") return position_deletes_table(metadata);
  const bool all = name.starts_with("all_");
  if (name.ends_with("manifests")) return manifests_table(all);
  if (name.ends_with("entries")) return entries_table(metadata, all);
  return files_table(metadata, {.data = !name.ends_with("delete_files"),
                                .deletes = !name.ends_with("data_files"),
                                .all_snapshots = all});
}

Schema schema_of(const MetadataTable& table) {
  int32_t last_id = 0;
  return with_fresh_ids({.fields = table.columns}, last_id);
}

void append_cell(const Type& type, const Cell& cell, arrow::ArrayBuilder& builder);

void append_members(const Type& type, const std::vector<Cell>& members,
                    arrow::ArrayBuilder& builder) {
  check(static_cast<arrow::StructBuilder&>(builder).Append());
  for (size_t i = 0; i < type.fields.size(); ++i) {
    append_cell(type.fields[i].type, members.at(i), *builder.child(static_cast<int>(i)));
  }
}

void append_cell(const Type& type, const Cell& cell, arrow::ArrayBuilder& builder) {
  if (!cell.items) {
    append_value(type, cell.value, builder);
  } else if (type.id == TypeId::Struct) {
    append_members(type, *cell.items, builder);
  } else if (type.id == TypeId::List) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    check(list.Append());
    for (const Cell& item : *cell.items)
      append_cell(type.fields[0].type, item, *list.value_builder());
  } else {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    check(map.Append());
    for (size_t i = 0; i < cell.items->size(); i += 2) {
      append_cell(type.fields[0].type, (*cell.items)[i], *map.key_builder());
      append_cell(type.fields[1].type, (*cell.items)[i + 1], *map.item_builder());
    }
  }
}

/// Turns the parts of a metadata table into batches.
class BatchSource {
 public:
  /// `places` are those of its columns in a row.
  BatchSource(Type row_type, std::vector<size_t> places, MetadataRows rows, std::stop_token stop)
      : row_type_(std::move(row_type)),
        places_(std::move(places)),
        arrow_type_(to_arrow(row_type_)),
        builder_(unwrap(arrow::MakeBuilder(arrow_type_))),
        rows_(std::move(rows)),
        stop_(std::move(stop)) {}

  std::shared_ptr<arrow::RecordBatch> operator()() {
    while (ready_.empty() && next_part_ < rows_.parts) {
      throw_if_stopped(stop_);
      rows_.read(next_part_++, [&](const Row& row) {
        check(static_cast<arrow::StructBuilder&>(*builder_).Append());
        for (int i = 0; i < std::ssize(places_); ++i) {
          append_cell(row_type_.fields[i].type, row.at(places_[i]), *builder_->child(i));
        }
        if (builder_->length() == kBatchRows) finish_batch();
      });
    }
    if (ready_.empty() && builder_->length() > 0) finish_batch();
    if (ready_.empty()) return nullptr;
    auto batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

 private:
  void finish_batch() {
    const auto rows = unwrap(builder_->Finish());
    ready_.push_back(unwrap(arrow::RecordBatch::FromStructArray(rows)));
  }

  Type row_type_;
  std::vector<size_t> places_;
  std::shared_ptr<arrow::DataType> arrow_type_;
  std::unique_ptr<arrow::ArrayBuilder> builder_;
  MetadataRows rows_;
  std::stop_token stop_;
  size_t next_part_ = 0;
  std::deque<std::shared_ptr<arrow::RecordBatch>> ready_;
};

std::shared_ptr<arrow::RecordBatchReader> pick_in_batches(std::span<const Field> all,
                                                          std::span<const std::string> names,
                                                          MetadataRows rows, std::stop_token stop) {
  std::vector<Field> columns;
  std::vector<size_t> places;
  for (const std::string& name : names) {
    const auto column = std::ranges::find(all, name, &Field::name);
    if (column == all.end()) fail(ErrorKind::NotFound, "there is no column {}", name);
    places.push_back(column - all.begin());
    columns.push_back(*column);
  }
  auto schema = to_arrow(columns);
  return make_batch_reader(std::move(schema),
                           BatchSource(struct_type(std::move(columns)), std::move(places),
                                       std::move(rows), std::move(stop)));
}

std::vector<std::string> names_of_columns(std::span<const Field> columns) {
  return columns | std::views::transform(&Field::name) | std::ranges::to<std::vector>();
}

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> in_batches(std::span<const Field> columns,
                                                     MetadataRows rows, std::stop_token stop) {
  return pick_in_batches(columns, names_of_columns(columns), std::move(rows), std::move(stop));
}

std::span<const std::string_view> metadata_table_names() { return kNames; }

Schema metadata_table_schema(const TableMetadata& metadata, std::string_view name) {
  return schema_of(table_named(metadata, name));
}

std::shared_ptr<arrow::RecordBatchReader> read_metadata_table(
    const TableState& table, const TableVersion& version, std::string_view name,
    std::stop_token stop, const std::optional<std::vector<std::string>>& columns) {
  const MetadataTable definition = table_named(*table.metadata, name);
  const std::vector<std::string> wanted = columns.value_or(names_of_columns(definition.columns));
  MetadataRows rows = definition.open({table, version, stop, wanted});
  return pick_in_batches(schema_of(definition).fields, wanted, std::move(rows), std::move(stop));
}

}  // namespace serac
