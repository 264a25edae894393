#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "ingest/format/declared_json.h"
#include "text/source_file.h"

namespace serac::ingestion {
namespace {

using text::JsonNode;

constexpr std::array<std::pair<std::string_view, avro::Kind>, 14> kConnectKinds{{
    {"boolean", avro::Kind::Boolean},
    {"int8", avro::Kind::Int},
    {"int16", avro::Kind::Int},
    {"int32", avro::Kind::Int},
    {"int64", avro::Kind::Long},
    {"float", avro::Kind::Float},
    {"float32", avro::Kind::Float},
    {"double", avro::Kind::Double},
    {"float64", avro::Kind::Double},
    {"bytes", avro::Kind::Bytes},
    {"string", avro::Kind::String},
    {"array", avro::Kind::Array},
    {"map", avro::Kind::Map},
    {"struct", avro::Kind::Record},
}};

const JsonNode& member_of(const JsonNode& object, std::string_view name) {
  const JsonNode* member = object.find(name);
  if (member == nullptr)
    fail(ErrorKind::Invalid, "{} lacks '{}'", text::excerpt(object.text), name);
  return *member;
}

int32_t parameter_of(const JsonNode& schema, std::string_view name) {
  const JsonNode* parameters = schema.find("parameters");
  const JsonNode* value = parameters != nullptr ? parameters->find(name) : nullptr;
  return value != nullptr ? static_cast<int32_t>(parse_integer(value->text).value_or(0)) : 0;
}

avro::Node node_of_connect(const JsonNode& schema) {
  const std::string_view type = member_of(schema, "type").text;
  const auto known =
      std::ranges::find_if(kConnectKinds, [&](auto& one) { return one.first == type; });
  if (known == kConnectKinds.end()) {
    fail(ErrorKind::Invalid, "the schema has the unknown type {}", text::excerpt(type));
  }
  avro::Node node{.kind = known->second};
  if (const JsonNode* name = schema.find("name")) node.connect_name = name->text;
  if (node.connect_name == "org.apache.kafka.connect.data.Decimal") {
    node.logical_type = "decimal";
    node.scale = parameter_of(schema, "scale");
    node.precision = parameter_of(schema, "connect.decimal.precision");
  }
  if (type == "array") node.children.push_back(node_of_connect(member_of(schema, "items")));
  if (type == "map") node.children.push_back(node_of_connect(member_of(schema, "values")));
  if (type != "struct") return node;
  for (const JsonNode& field : children_of(member_of(schema, "fields"))) {
    node.children.push_back(node_of_connect(field));
    node.children.back().name = member_of(field, "field").text;
  }
  return node;
}

std::string bytes_in(const JsonNode& value) {
  std::optional<std::string> bytes = from_base64(value.text);
  if (!bytes) fail(ErrorKind::Invalid, "{} is not base64", text::excerpt(value.text));
  return std::move(*bytes);
}

int64_t integer_in(const JsonNode& value) {
  const std::optional<int64_t> integer = parse_integer(value.text);
  if (!integer) fail(ErrorKind::Invalid, "{} is not an integer", text::excerpt(value.text));
  return *integer;
}

void append_connect_members(const Shape& shape, const JsonNode& container, std::string& json) {
  json += shape.kind == avro::Kind::Array ? '[' : '{';
  auto next_field = shape.children.begin();
  for (const JsonNode& item : children_of(container)) {
    if (&item != container.first_child()) json += ',';
    const JsonNode* value = &item;
    const Shape* inner = shape.children.data();
    if (shape.kind == avro::Kind::Record) {
      if (next_field == shape.children.end() || next_field->name != item.key) {
        next_field = std::ranges::find(shape.children, item.key, &Shape::name);
      }
      if (next_field == shape.children.end()) {
        fail(ErrorKind::Invalid, "the field {} is not in the record's schema",
             text::excerpt(item.key));
      }
      inner = &*next_field++;
    }
    if (shape.kind != avro::Kind::Array) {
      // A map whose keys are not strings is an array of pairs.
      const bool is_pair = container.kind == JsonNode::Kind::Array;
      if (is_pair && (item.size < 3 || item.first_child()->size != 1)) {
        fail(ErrorKind::Invalid, "{} is not a plain key and a value", text::excerpt(item.text));
      }
      append_json_string(json, is_pair ? item.first_child()->text : item.key);
      json += ':';
      if (is_pair) value = item.first_child()->next_sibling();
    }
    append_connect_as_json(*inner, *value, json);
  }
  json += shape.kind == avro::Kind::Array ? ']' : '}';
}

}  // namespace

Shape shape_of_connect_schema(const JsonNode& schema) { return Shape(node_of_connect(schema)); }

void append_connect_as_json(const Shape& shape, const JsonNode& payload, std::string& json) {
  using Kind = JsonNode::Kind;
  const bool is_container = payload.kind == Kind::Object || payload.kind == Kind::Array;
  if (is_container && shape.is_variable_decimal) {
    json += decimal_text(bytes_in(member_of(payload, "value")),
                         integer_in(member_of(payload, "scale")));
  } else if (is_container && !shape.children.empty()) {
    append_connect_members(shape, payload, json);
  } else if (payload.kind == Kind::Number && shape.tick_nanos != 0) {
    shape.append_integer(integer_in(payload), json);
  } else if (payload.kind != Kind::String) {
    json += payload.text;
  } else if (shape.kind == avro::Kind::Bytes) {
    shape.append_bytes(bytes_in(payload), json);
  } else {
    shape.append_text(payload.text, json);
  }
}

}  // namespace serac::ingestion
