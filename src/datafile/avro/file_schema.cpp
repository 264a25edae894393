#include "datafile/avro/file_schema.h"

#include "base/error.h"
#include "spec/schema.h"

namespace serac {
namespace {

using avro::Kind;
using avro::Node;

TypeId type_of_long(const Node& node) {
  std::string_view logical = node.logical_type;
  if (logical == "time-micros") return TypeId::Time;
  constexpr std::string_view kLocal = "local-";
  const bool is_local = logical.starts_with(kLocal);
  if (is_local) logical.remove_prefix(kLocal.size());
  // Iceberg's writers always say which it is. For all others Avro's rule holds: it is an instant.
  const bool has_zone = !is_local && node.adjusts_to_utc.value_or(true);
  if (logical == "timestamp-millis" || logical == "timestamp-micros") {
    return has_zone ? TypeId::TimestampTz : TypeId::Timestamp;
  }
  if (logical == "timestamp-nanos") return has_zone ? TypeId::TimestampTzNs : TypeId::TimestampNs;
  return TypeId::Long;
}

/// A logical type that is unknown is ignored, as Avro requires.
std::optional<Type> primitive_type_of(const Node& node) {
  const std::string& logical = node.logical_type;
  switch (node.kind) {
    case Kind::Null: return Type{TypeId::Unknown};
    case Kind::Boolean: return Type{TypeId::Boolean};
    case Kind::Int:
      if (logical == "time-millis") return Type{TypeId::Time};
      return Type{logical == "date" ? TypeId::Date : TypeId::Int};
    case Kind::Long: return Type{type_of_long(node)};
    case Kind::Float: return Type{TypeId::Float};
    case Kind::Double: return Type{TypeId::Double};
    case Kind::Bytes:
    case Kind::Fixed:
      if (logical == "decimal") return find_decimal_type(node.precision, node.scale);
      if (node.size == 0) return Type{TypeId::Binary};
      if (logical == "uuid" && node.size == 16) return Type{TypeId::Uuid};
      return Type{.id = TypeId::Fixed, .length = node.size};
    default: return Type{TypeId::String};
  }
}

bool holds_pairs(const Node& array) {
  const Node& item = array.children.front();
  return array.logical_type == "map" && item.kind == Kind::Record && item.children.size() == 2;
}

/// Null for a union of several types.
const Node* value_of(const Node& node) {
  if (node.kind != Kind::Union) return &node;
  const Node* value = nullptr;
  for (const Node& branch : node.children) {
    const bool has_value = value != nullptr && value->kind != Kind::Null;
    if (branch.kind == Kind::Union || (has_value && branch.kind != Kind::Null)) return nullptr;
    if (!has_value) value = &branch;
  }
  return value;
}

Node parse_file_schema(std::string_view json) {
  try {
    return avro::parse_schema(json);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) throw;
    fail(ErrorKind::Corrupt, "its Avro schema is malformed: {}", error.what());
  }
}

}  // namespace

AvroSchema::AvroSchema(std::string_view json) : root_(parse_file_schema(json)) {
  const Node* record = value_of(root_);
  if (record == nullptr || record->kind != Kind::Record) {
    fail(ErrorKind::Unsupported, "its rows are not Avro records");
  }
  described_.finish(describe(root_, 0));
}

StoredField AvroSchema::describe(const Node& node, int depth) {
  const size_t column = nodes_.size();
  nodes_.push_back(&node);
  const Node* value = value_of(node);
  StoredField field = value != nullptr ? describe_value(*value, column, depth)
                                       : described_.add_foreign(column, "a union of several types");
  field.name = node.name;
  if (node.field_id >= 0) field.id = node.field_id;
  return field;
}

StoredField AvroSchema::describe_value(const Node& value, size_t column, int depth) {
  using Stored = StoredField::Kind;
  if (value.kind != Kind::Record && value.kind != Kind::Array && value.kind != Kind::Map) {
    const std::optional<Type> type = primitive_type_of(value);
    if (!type) {
      return described_.add_foreign(column,
                                    std::format("a decimal({},{})", value.precision, value.scale));
    }
    StoredField field = described_.add_primitive(column, *type);
    const std::string& logical = value.logical_type;
    if (logical.ends_with("-millis")) field.ticks_per_second = 1000;
    if (logical.starts_with("local-timestamp") || logical == "time-millis" ||
        (logical == "uuid" && value.kind == Kind::String)) {
      described_.mark(column, Quirk::Foreign);
    }
    return field;
  }

  // Either form of a map is encoded as a key and then a value for each item.
  const bool is_pairs = value.kind == Kind::Array && holds_pairs(value);
  const Stored kind = value.kind == Kind::Record            ? Stored::Struct
                      : value.kind == Kind::Map || is_pairs ? Stored::Map
                                                            : Stored::List;
  StoredField field = described_.add_nested(column, kind, depth);
  if (value.logical_type == "variant") field.logical = parquet_read::Logical::Variant;
  if (value.kind == Kind::Map) {
    static const Node kKey{.kind = Kind::String, .name = "key"};
    field.children.push_back(describe(kKey, depth + 1));
    if (value.key_id >= 0) field.children.back().id = value.key_id;
  }
  for (const Node& child : is_pairs ? value.children.front().children : value.children) {
    field.children.push_back(describe(child, depth + 1));
  }
  return field;
}

}  // namespace serac
