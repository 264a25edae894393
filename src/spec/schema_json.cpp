#include "spec/schema_json.h"

#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"

namespace serac {
namespace {

Type type_from_json(const Json& json, int depth);

Type primitive_from_name(std::string_view name) {
  // A coordinate system's name is free text, which is kept as it is.
  const size_t open = name.find('(');
  if (to_lower(name).starts_with("geo") && open != name.npos && name.ends_with(')')) {
    Type type = Type::parse(name.substr(0, open));
    type.parameters = name.substr(open + 1, name.size() - open - 2);
    return type;
  }
  Type type = Type::parse(name);
  if (is_nested(type.id)) fail(ErrorKind::Invalid, "'{}' is not a primitive type", name);
  return type;
}

std::vector<Field> fields_from_json(const Json& json, int depth) {
  std::vector<Field> fields;
  for (const Json& item : json["fields"].items()) {
    Field field{.name = std::string(item["name"].as_string()),
                .type = type_from_json(item["type"], depth + 1),
                .required = item["required"].as_bool(),
                .id = item["id"].as_int()};
    if (const auto doc = item.find("doc")) field.doc = doc->as_string();
    if (const auto value = item.find("initial-default")) field.initial_default = value->text();
    if (const auto value = item.find("write-default")) field.write_default = value->text();
    fields.push_back(std::move(field));
  }
  return fields;
}

Type type_from_json(const Json& json, int depth) {
  if (depth > kMaxTypeDepth) {
    fail(ErrorKind::Invalid, "a type is nested more than {} deep", kMaxTypeDepth);
  }
  if (json.is_string()) return primitive_from_name(json.as_string());
  const std::string_view kind = json["type"].as_string();
  if (kind == "struct") return struct_type(fields_from_json(json, depth));
  Type type;
  if (kind == "list") {
    type =
        list_type(type_from_json(json["element"], depth + 1), json["element-required"].as_bool());
  } else if (kind == "map") {
    type = map_type(type_from_json(json["key"], depth + 1),
                    type_from_json(json["value"], depth + 1), json["value-required"].as_bool());
  } else {
    fail(ErrorKind::Invalid, "'{}' is not a nested type", kind);
  }
  for (Field& child : type.fields) child.id = json[child.name + "-id"].as_int();
  return type;
}

void write_type(JsonWriter& out, const Type& type);

void write_fields(JsonWriter& out, const std::vector<Field>& fields) {
  out.key("fields").begin_array();
  for (const Field& field : fields) {
    out.begin_object().key("id").number(field.id).key("name").string(field.name);
    out.key("required").boolean(field.required);
    write_type(out.key("type"), field.type);
    if (!field.doc.empty()) out.key("doc").string(field.doc);
    if (field.initial_default) out.key("initial-default").raw(*field.initial_default);
    if (field.write_default) out.key("write-default").raw(*field.write_default);
    out.end_object();
  }
  out.end_array();
}

void write_child(JsonWriter& out, const std::string& role, const Field& field) {
  out.key(role + "-id").number(field.id);
  write_type(out.key(role), field.type);
  if (role != "key") out.key(role + "-required").boolean(field.required);
}

void write_type(JsonWriter& out, const Type& type) {
  if (!is_nested(type.id)) {
    out.string(type.to_string());
    return;
  }
  out.begin_object().key("type");
  if (type.id == TypeId::Struct) {
    write_fields(out.string("struct"), type.fields);
  } else if (type.id == TypeId::List) {
    write_child(out.string("list"), "element", type.fields[0]);
  } else {
    write_child(out.string("map"), "key", type.fields[0]);
    write_child(out, "value", type.fields[1]);
  }
  out.end_object();
}

}  // namespace

Schema schema_from_json(const Json& json) {
  if (json["type"].as_string() != "struct") fail(ErrorKind::Invalid, "a schema must be a struct");
  Schema schema{.fields = fields_from_json(json, 0)};
  if (const auto id = json.find("schema-id")) schema.id = id->as_int();
  if (const auto ids = json.find("identifier-field-ids")) {
    for (const Json& id : ids->items()) schema.identifier_field_ids.push_back(id.as_int());
  }
  return schema;
}

void write_schema(JsonWriter& out, const Schema& schema) {
  out.begin_object().key("type").string("struct").key("schema-id").number(schema.id);
  if (!schema.identifier_field_ids.empty()) {
    out.key("identifier-field-ids").begin_array();
    for (const int32_t id : schema.identifier_field_ids) out.number(id);
    out.end_array();
  }
  write_fields(out, schema.fields);
  out.end_object();
}

}  // namespace serac
