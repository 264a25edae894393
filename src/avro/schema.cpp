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

class SchemaParser {
 public:
  Node parse(const Json& json, size_t depth) {
    if (++nodes_ > kMaxSchemaNodes || depth > JsonDocument::kMaxDepth) {
      fail(ErrorKind::Corrupt, "its Avro schema is too large");
    }
    if (json.is_array()) {
      Node node{.kind = Kind::Union};
      for (const Json& branch : json.items()) node.children.push_back(parse(branch, depth + 1));
      return node;
    }
    if (json.is_object() && !json["type"].is_string()) return parse(json["type"], depth + 1);
    const std::string_view name = (json.is_string() ? json : json["type"]).as_string();
    const auto* kind = std::ranges::find(kKindNames, name);
    if (kind == kKindNames.end()) return parse(definition_of(name), depth + 1);
    return parse_kind(static_cast<Kind>(kind - kKindNames.begin()), json, depth);
  }

 private:
  static std::string_view short_name(std::string_view name) {
    return name.substr(name.rfind('.') + 1);
  }

  Json definition_of(std::string_view name) const {
    const auto found = named_.find(short_name(name));
    if (found == named_.end()) fail(ErrorKind::Corrupt, "the Avro type '{}' is not defined", name);
    return found->second;
  }

  Node parse_kind(Kind kind, const Json& json, size_t depth) {
    Node node{.kind = kind,
              .varints = kind == Kind::Int || kind == Kind::Long || kind == Kind::Enum};
    if (kind == Kind::Array) node.children.push_back(parse(json["items"], depth + 1));
    if (kind == Kind::Map) node.children.push_back(parse(json["values"], depth + 1));
    if (kind == Kind::Fixed) node.size = json["size"].as_int();
    if (node.size < 0) fail(ErrorKind::Corrupt, "an Avro fixed has a negative size");
    if (kind == Kind::Record) parse_fields(json, depth, node);
    if (kind == Kind::Record || kind == Kind::Fixed || kind == Kind::Enum) {
      if (const auto name = json.find("name")) {
        named_.insert_or_assign(short_name(name->as_string()), json);
      }
    }
    return node;
  }

  void parse_fields(const Json& json, size_t depth, Node& record) {
    for (const Json& item : json["fields"].items()) {
      Node field = parse(item["type"], depth + 1);
      field.name = item["name"].as_string();
      if (const auto id = item.find("field-id")) field.field_id = id->as_int();
      record.varints += field.varints;
      record.children.push_back(std::move(field));
    }
    if (std::ranges::contains(record.children, 0, &Node::varints)) record.varints = 0;
  }

  std::map<std::string_view, Json> named_;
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
  return SchemaParser().parse(JsonDocument(json).root(), 0);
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
