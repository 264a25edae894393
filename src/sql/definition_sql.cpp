#include "sql/definition_sql.h"

#include <algorithm>
#include <utility>

#include "base/json.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/wording.h"
#include "crypto/column_keys.h"
#include "spec/layout_text.h"
#include "spec/value_text.h"
#include "spec/write_order.h"
#include "sql/names.h"
#include "sql/views/view_query.h"

namespace serac::sql {
namespace {

std::string field_sql(const Field& field, std::string_view separator) {
  std::string sql =
      std::format("{}{}{}", quote_name_if_needed(field.name), separator, type_sql(field.type));
  if (field.required) sql += " NOT NULL";
  if (const auto literal = default_literal(field)) sql += " DEFAULT " + *literal;
  if (!field.doc.empty()) sql += " COMMENT " + sql_string(field.doc);
  return sql;
}

Properties declared_properties(const TableMetadata& metadata) {
  Properties properties = metadata.properties;
  properties.erase(kZOrderProperty);
  // A table that is made from the statement gets a key of its own.
  std::erase_if(properties, [](const auto& one) {
    return one.first.starts_with(crypto::kDataKeyPrefix) ||
           one.first == crypto::kEncryptedColumnIds;
  });
  properties["format-version"] = std::to_string(metadata.format_version);
  return properties;
}

/// The spec's first fields, as far as CREATE TABLE takes them together, and the others.
std::pair<PartitionSpec, PartitionSpec> split_spec(const PartitionSpec& spec) {
  PartitionSpec first;
  PartitionSpec later;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind == Transform::Kind::Void) continue;
    const auto clashes = [&](const PartitionField& other) { return are_redundant(field, other); };
    const bool fits = later.fields.empty() && std::ranges::none_of(first.fields, clashes);
    (fits ? first : later).fields.push_back(field);
  }
  return {first, later};
}

/// What follows ALTER TABLE in the statements that complete a CREATE TABLE.
std::vector<std::string> later_actions(const TableMetadata& metadata) {
  const Schema& schema = metadata.schema();
  std::vector<std::string> actions;
  for (const PartitionField& field : split_spec(metadata.spec()).second.fields) {
    actions.push_back("ADD PARTITION FIELD " +
                      format_term(field.transform, schema, field.source_id) + " AS " +
                      quote_name_if_needed(field.name));
  }
  if (!schema.identifier_field_ids.empty()) {
    actions.push_back("SET IDENTIFIER FIELDS " + identifier_fields(schema));
  }
  if (const std::string order = format_write_order(metadata); !order.empty()) {
    const bool is_global = find_property(metadata.properties, "write.distribution-mode") == "range";
    actions.push_back(std::format("WRITE {}ORDERED BY {}", is_global ? "" : "LOCALLY ", order));
  }
  return actions;
}

std::string properties_sql(const Properties& properties) {
  std::vector<std::string> items;
  for (const auto& [key, value] : properties) {
    items.push_back(sql_string(key) + " = " + sql_string(value));
  }
  return std::format("TBLPROPERTIES (\n  {}\n)", join(items, ",\n  "));
}

}  // namespace

std::optional<std::string> default_literal(const Field& field) {
  const Type& type = field.type;
  if (!field.write_default || is_nested(type.id) || is_unordered(type.id)) return std::nullopt;
  const Value value = value_from_json(type, JsonDocument(*field.write_default).root());
  if (is_null(value)) return "NULL";
  const std::string text = format_value(type, value);
  if (type.id == TypeId::Binary || type.id == TypeId::Fixed) return "X" + sql_string(text);
  const bool is_plain = type.id == TypeId::Boolean || type.id == TypeId::Int ||
                        type.id == TypeId::Long || type.id == TypeId::Decimal;
  return is_plain ? text : sql_string(text);
}

std::string type_sql(const Type& type) {
  const auto element = [](const Field& field) {
    return type_sql(field.type) + (field.required ? " NOT NULL" : "");
  };
  if (type.id == TypeId::List) return std::format("list<{}>", element(type.fields[0]));
  if (type.id == TypeId::Map) {
    return std::format("map<{}, {}>", type_sql(type.fields[0].type), element(type.fields[1]));
  }
  if (type.id != TypeId::Struct) return type.to_string();
  std::vector<std::string> members;
  for (const Field& field : type.fields) members.push_back(field_sql(field, ": "));
  return std::format("struct<{}>", join(members, ", "));
}

Properties shown_properties(const TableMetadata& metadata) {
  Properties properties = declared_properties(metadata);
  const SnapshotPtr snapshot = metadata.current_snapshot();
  properties["current-snapshot-id"] = snapshot ? std::to_string(snapshot->id) : "none";
  if (std::string order = format_write_order(metadata); !order.empty()) {
    properties["sort-order"] = std::move(order);
  }
  return properties;
}

std::string identifier_fields(const Schema& schema) {
  std::vector<std::string> names;
  for (const int32_t id : schema.identifier_field_ids) names.push_back(format_term({}, schema, id));
  return join(names, ", ");
}

std::string create_view_sql(const ViewState& view) {
  std::vector<std::string> columns;
  for (const Field& field : view.metadata->schema().fields) {
    columns.push_back(quote_name_if_needed(field.name));
    if (!field.doc.empty()) columns.back() += " COMMENT " + sql_string(field.doc);
  }
  Properties properties = view.metadata->properties;
  properties.erase(kQueryColumnsProperty);
  return std::format("CREATE VIEW {} ({})\n{}AS {}", view.id.to_string(), join(columns, ", "),
                     properties.empty() ? "" : properties_sql(properties) + "\n",
                     chosen_sql(view.metadata->version()).text);
}

std::string create_table_sql(const TableState& table) {
  const TableMetadata& metadata = *table.metadata;
  const Schema& schema = metadata.schema();
  std::vector<std::string> columns;
  for (const Field& field : schema.fields) columns.push_back(field_sql(field, " "));
  std::string sql = std::format("CREATE TABLE {} (\n  {}\n)\nUSING iceberg\n", table.id.to_string(),
                                join(columns, ",\n  "));
  if (const PartitionSpec spec = split_spec(metadata.spec()).first; !spec.fields.empty()) {
    sql += std::format("PARTITIONED BY ({})\n", format_partition_spec(spec, schema));
  }
  sql += std::format("LOCATION {}\n{};", sql_string(metadata.location),
                     properties_sql(declared_properties(metadata)));
  for (const std::string& action : later_actions(metadata)) {
    sql += std::format("\nALTER TABLE {} {};", table.id.to_string(), action);
  }
  return sql;
}

}  // namespace serac::sql
