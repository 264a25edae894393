#include "avro/schema.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/json.h"

namespace serac::avro {
namespace {

/// In the order of Kind.
constexpr std::array<std::string_view, 13> kKindNames = {
    "null",   "boolean", "int",  "long",   "float", "double", "bytes",
    "string", "fixed",   "enum", "record", "array", "map"};

/// Schemas that people write for Hive often have these as strings.
int32_t integer_parameter(const Json& json, std::string_view key) {
  const auto value = json.find(key);
  if (!value) return 0;
  return value->is_string() ? JsonDocument(value->as_string()).root().as_int() : value->as_int();
}

void parse_logical_type(const Json& json, Node& node) {
  const auto logical = json.is_object() ? json.find("logicalType") : std::nullopt;
  if (!logical || !logical->is_string()) return;
  node.logical_type = logical->as_string();
  if (node.logical_type == "decimal") {
    node.precision = integer_parameter(json, "precision");
    node.scale = integer_parameter(json, "scale");
  }
  if (const auto adjusts = json.find("adjust-to-utc")) {
    node.adjusts_to_utc =
        adjusts->is_string() ? adjusts->as_string() == "true" : adjusts->as_bool();
  }
}

int32_t id_at(const Json& json, std::string_view key) {
  const auto id = json.find(key);
  return id ? id->as_int() : -1;
}

class SchemaParser {
 public:
  /// `space` is the namespace of the nearest named type around this one.
  Node parse(const Json& json, std::string_view space, size_t depth) {
    if (++nodes_ > kMaxSchemaNodes || depth > JsonDocument::kMaxDepth) {
      fail(ErrorKind::Corrupt, "its Avro schema is too large");
    }
    if (json.is_array()) {
      Node node{.kind = Kind::Union};
      for (const Json& branch : json.items()) {
        node.children.push_back(parse(branch, space, depth + 1));
      }
      return node;
    }
    if (json.is_object() && !json["type"].is_string()) return parse(json["type"], space, depth + 1);
    const std::string_view name = (json.is_string() ? json : json["type"]).as_string();
    const auto* kind = std::ranges::find(kKindNames, name);
    if (kind != kKindNames.end()) {
      return parse_kind(static_cast<Kind>(kind - kKindNames.begin()), json, space, depth);
    }
    const Definition definition = definition_of(name, space);
    return parse(definition.json, definition.space, depth + 1);
  }

 private:
  /// A namespace, and a name in it.
  using FullName = std::pair<std::string_view, std::string_view>;
  struct Definition {
    Json json;
    std::string_view space;
    bool is_complete = false;
  };

  static FullName full_name(std::string_view name, std::string_view space) {
    const size_t dot = name.rfind('.');
    if (dot == std::string_view::npos) return {space, name};
    return {name.substr(0, dot), name.substr(dot + 1)};
  }

  Definition definition_of(std::string_view name, std::string_view space) const {
    auto found = named_.find(full_name(name, space));
    if (found == named_.end()) found = named_.find(full_name(name, ""));
    if (found == named_.end()) fail(ErrorKind::Corrupt, "the Avro type '{}' is not defined", name);
    if (!found->second.is_complete) {
      fail(ErrorKind::Unsupported, "the Avro type '{}' holds itself, as no Iceberg type can", name);
    }
    return found->second;
  }

  Node parse_kind(Kind kind, const Json& json, std::string_view space, size_t depth) {
    Node node{.kind = kind,
              .varints = kind == Kind::Int || kind == Kind::Long || kind == Kind::Enum};
    Definition* definition = nullptr;
    const bool is_named = kind == Kind::Record || kind == Kind::Fixed || kind == Kind::Enum;
    if (const auto name = is_named ? json.find("name") : std::nullopt) {
      const auto own_space = json.find("namespace");
      const FullName full =
          full_name(name->as_string(), own_space ? own_space->as_string() : space);
      definition = &named_.insert_or_assign(full, Definition{json, space}).first->second;
      space = full.first;
    }
    if (kind == Kind::Array || kind == Kind::Map) {
      const bool is_map = kind == Kind::Map;
      Node& item =
          node.children.emplace_back(parse(json[is_map ? "values" : "items"], space, depth + 1));
      item.name = is_map ? "value" : "element";
      item.field_id = id_at(json, is_map ? "value-id" : "element-id");
      node.key_id = id_at(json, "key-id");
    }
    if (kind == Kind::Fixed) node.size = json["size"].as_int();
    if (node.size < 0) fail(ErrorKind::Corrupt, "an Avro fixed has a negative size");
    if (kind == Kind::Enum) {
      for (const Json& symbol : json["symbols"].items()) {
        node.symbols.emplace_back(symbol.as_string());
        nodes_ += 1;
      }
    }
    if (kind == Kind::Record) parse_fields(json, space, depth, node);
    parse_logical_type(json, node);
    if (const auto name = json.is_object() ? json.find("connect.name") : std::nullopt) {
      if (name->is_string()) node.connect_name = name->as_string();
    }
    if (definition != nullptr) definition->is_complete = true;
    return node;
  }

  void parse_fields(const Json& json, std::string_view space, size_t depth, Node& record) {
    for (const Json& item : json["fields"].items()) {
      Node field = parse(item["type"], space, depth + 1);
      field.name = item["name"].as_string();
      field.field_id = id_at(item, "field-id");
      record.varints += field.varints;
      record.children.push_back(std::move(field));
    }
    if (std::ranges::contains(record.children, 0, &Node::varints)) record.varints = 0;
  }

  std::map<FullName, Definition> named_;
  size_t nodes_ = 0;
};

}  // namespace

const Node& Node::without_null() const {
  if (kind != Kind::Union) return *this;
  const auto has_value = [](const Node& branch) { return branch.kind != Kind::Null; };
  const auto branch = std::ranges::find_if(children, has_value);
  if (std::ranges::count_if(children, has_value) != 1 || branch->kind == Kind::Union) {
    fail(ErrorKind::Corrupt, "the Avro field '{}' is a union of several types", name);
  }
  return *branch;
}

Node parse_schema(std::string_view json) {
  return SchemaParser().parse(JsonDocument(json).root(), "", 0);
}

std::string legal_name(std::string_view name) {
  std::string result;
  for (const char c : name) {
    const bool is_digit = c >= '0' && c <= '9';
    if (is_digit && result.empty()) result += '_';
    if (is_digit || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_') {
      result += c;
    } else {
      result += std::format("_x{:X}", static_cast<uint8_t>(c));
    }
  }
  return result;
}

}  // namespace serac::avro
