#include "spec/name_mapping.h"

#include <algorithm>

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

}  // namespace

std::optional<NameMapping> name_mapping_of(const Properties& table_properties) {
  constexpr std::string_view kKey = "schema.name-mapping.default";
  const auto text = find_property(table_properties, kKey);
  if (!text) return std::nullopt;
  try {
    return mapping_from_json(JsonDocument(*text).root());
  } catch (...) {
    rethrow_in("table property", kKey, ErrorKind::Invalid);
  }
}

const MappedField* find_mapped_field(const NameMapping& mapping, std::string_view name) {
  const auto found = std::ranges::find_if(
      mapping, [&](const MappedField& field) { return std::ranges::contains(field.names, name); });
  return found == mapping.end() ? nullptr : &*found;
}

}  // namespace serac
