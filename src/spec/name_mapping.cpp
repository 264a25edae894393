#include "spec/name_mapping.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"

namespace serac {
namespace {

NameMapping mapping_from_json(const Json& json) {
  NameMapping mapping;
  for (const Json& item : json.items()) {
    MappedField& field = mapping.emplace_back();
    if (const auto names = item.find("names")) {
      for (const Json& name : names->items()) field.names.emplace_back(name.as_string());
    }
    if (const auto id = item.find("field-id")) field.field_id = id->as_int();
    if (const auto fields = item.find("fields")) field.fields = mapping_from_json(*fields);
  }
  return mapping;
}

void write_mapping(JsonWriter& json, const NameMapping& mapping) {
  json.begin_array();
  for (const MappedField& field : mapping) {
    json.begin_object();
    if (field.field_id) json.key("field-id").number(*field.field_id);
    json.key("names").begin_array();
    for (const std::string& name : field.names) json.string(name);
    json.end_array();
    if (!field.fields.empty()) write_mapping(json.key("fields"), field.fields);
    json.end_object();
  }
  json.end_array();
}

void extend(NameMapping& mapping, std::span<const Field> before, std::span<const Field> after) {
  for (const Field& field : after) {
    const auto old = std::ranges::find(before, field.id, &Field::id);
    const bool is_new = old == before.end();
    if (is_new) mapping.push_back({.names = {}, .field_id = field.id});
    const auto mapped = std::ranges::find(mapping, std::optional(field.id), &MappedField::field_id);
    if (mapped == mapping.end()) continue;
    if ((is_new || old->name != field.name) && find_mapped_field(mapping, field.name) == nullptr) {
      mapped->names.push_back(field.name);
    }
    extend(mapped->fields, is_new ? std::span<const Field>() : old->type.fields, field.type.fields);
  }
}

}  // namespace

std::optional<NameMapping> name_mapping_of(const Properties& table_properties) {
  const auto text = find_property(table_properties, kNameMappingProperty);
  if (!text) return std::nullopt;
  try {
    return mapping_from_json(JsonDocument(*text).root());
  } catch (...) {
    rethrow_in("table property", kNameMappingProperty, ErrorKind::Invalid);
  }
}

const MappedField* find_mapped_field(const NameMapping& mapping, std::string_view name) {
  const auto found = std::ranges::find_if(
      mapping, [&](const MappedField& field) { return std::ranges::contains(field.names, name); });
  return found == mapping.end() ? nullptr : &*found;
}

std::string mapping_to_json(const NameMapping& mapping) {
  JsonWriter json;
  write_mapping(json, mapping);
  return json.take();
}

NameMapping extend_mapping(NameMapping mapping, const Schema& before, const Schema& after) {
  extend(mapping, before.fields, after.fields);
  return mapping;
}

}  // namespace serac
