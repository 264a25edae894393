#include "ingest/rows/roles.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "ingest/format/change_reader.h"
#include "keys/table_key.h"
#include "spec/layout_text.h"
#include "spec/schema.h"
#include "text/survey.h"

namespace serac::ingestion {
namespace {

std::optional<int32_t> id_of_column(const Schema& schema, const std::string& name,
                                    std::string_view flag, bool throws) {
  if (const Field* column = text::match_field(schema.fields, name)) return column->id;
  try {
    return field_ids_named(schema, {&name, 1})[0];
  } catch (const Error&) {
    if (!throws) return std::nullopt;
  }
  std::vector<std::string> columns;
  for (const Field& field : schema.fields | std::views::take(30)) columns.push_back(field.name);
  throw MissingColumn(std::format(
      "{} names '{}', which is not among the columns: {}{}", flag, name, join(columns, ", "),
      std::ranges::contains(columns, "op") && std::ranges::contains(columns, "after")
          ? "; for Debezium's events, pass --input-format debezium"
          : ""));
}

}  // namespace

int32_t id_of_same_column(const Schema& schema, const Schema& other, int32_t id) {
  std::vector<std::string> names;
  for (const Field* field : path_to_field(other.fields, id)) names.push_back(field->name);
  return resolve_column(schema, names).id;
}

std::optional<Roles> find_roles(const IngestOptions& options, const Schema& schema,
                                std::span<const std::string> key, bool throws) {
  Roles roles;
  for (const std::string& name : key) {
    const std::optional<int32_t> id = id_of_column(schema, name, "--key", throws);
    if (!id) return std::nullopt;
    if (!std::ranges::contains(roles.key, *id)) roles.key.push_back(*id);
  }
  if (!options.order_by.empty()) {
    roles.order = id_of_column(schema, order_column_of(options), "--order-by", throws);
    if (!roles.order) return std::nullopt;
  }
  if (options.watermark.empty()) return roles;
  roles.event_time = id_of_column(schema, options.watermark, "--watermark", throws);
  if (!roles.event_time) return std::nullopt;
  const Type& type = find_field(schema.fields, *roles.event_time)->type;
  if (type.id == TypeId::Date || is_timestamp(type.id)) return roles;
  fail(ErrorKind::Invalid,
       "--watermark takes a date or a timestamp, and {0} is of type {1}; for a new column of "
       "numbers, pass --read-as {0}=millis or another unit",
       options.watermark, type.to_string());
}

std::vector<int32_t> partitioned_by_hour(const IngestOptions& options, const Schema& schema,
                                         const TableMetadata* table) {
  std::vector<int32_t> ids;
  if (schema.fields.empty()) return ids;
  const PartitionSpec spec = table != nullptr ? table->spec()
                             : options.partition_by.empty()
                                 ? PartitionSpec()
                                 : parse_partition_spec(options.partition_by, schema);
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind != Transform::Kind::Hour) continue;
    ids.push_back(table != nullptr ? id_of_same_column(schema, table->schema(), field.source_id)
                                   : field.source_id);
  }
  return ids;
}

std::vector<Field> other_columns(const IngestOptions& options, std::span<const std::string> key,
                                 const TableMetadata* table) {
  std::vector<Field> columns = table != nullptr ? table->schema().fields : std::vector<Field>();
  std::vector<std::string> named(key.begin(), key.end());
  named.insert(named.end(), {order_column_of(options), options.watermark});
  for (const Properties* by_column : {&options.types, &options.read_as}) {
    for (const auto& [path, value] : *by_column) named.push_back(path);
  }
  for (const std::string& path : named) {
    std::string name = path.substr(0, path.find('.'));
    if (!name.empty() && !text::match_field(columns, name)) columns.emplace_back(std::move(name));
  }
  if (const Field* whole = text::match_field(columns, options.whole_record)) {
    columns.erase(columns.begin() + (whole - columns.data()));
  }
  return columns;
}

void check_key_agrees(const IngestOptions& options, const TableMetadata& table) {
  const Schema& schema = table.schema();
  if (const auto order = find_property(table.properties, kOrderedBy);
      order && options.order_by.empty()) {
    fail(ErrorKind::Invalid,
         "the table's changes are ordered: pass --order-by {}, or unset its property {}", *order,
         kOrderedBy);
  }
  if (!options.key.empty() && table.schema().identifier_field_ids.empty() && options.log) {
    options.log(
        "The table has no identifier fields, so pass --key each time. Rows that already share a "
        "key stay until it next changes");
  }
  if (options.key.empty() || schema.identifier_field_ids.empty()) return;
  std::set<int32_t> key;
  for (const std::string& name : options.key)
    key.insert(*id_of_column(schema, name, "--key", true));
  if (key != std::set(schema.identifier_field_ids.begin(), schema.identifier_field_ids.end())) {
    fail(ErrorKind::Invalid, "--key {} disagrees with the table's identifier fields; leave it out",
         join(options.key, ","));
  }
}

}  // namespace serac::ingestion
