#include <algorithm>
#include <format>
#include <limits>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "spec/schema.h"
#include "spec/type_names.h"
#include "spec/value.h"

namespace serac {

bool Type::operator==(const Type& other) const = default;

std::string Type::to_string() const {
  const auto nested = [](const Field& field) {
    return field.type.to_string() + (field.required ? " not null" : "");
  };
  switch (id) {
    case TypeId::Decimal: return std::format("decimal({}, {})", precision, scale);
    case TypeId::Fixed: return std::format("fixed[{}]", length);
    case TypeId::List: return std::format("list<{}>", nested(fields.at(0)));
    case TypeId::Map:
      return std::format("map<{}, {}>", fields.at(0).type.to_string(), nested(fields.at(1)));
    case TypeId::Struct: {
      std::vector<std::string> members;
      for (const Field& field : fields) {
        members.push_back(quote_name_if_needed(field.name) + ": " + nested(field));
      }
      return std::format("struct<{}>", join(members, ", "));
    }
    default:
      const std::string name(std::ranges::find(kTypeNames, id, &TypeName::id)->name);
      return parameters.empty() ? name : std::format("{}({})", name, parameters);
  }
}

Type decimal_type(int64_t precision, int64_t scale) {
  if (precision < 1 || precision > 38 || scale < 0 || scale > precision) {
    fail(ErrorKind::Invalid,
         "decimal({}, {}) needs a precision from 1 to 38, and a scale from 0 to the precision",
         precision, scale);
  }
  return {.id = TypeId::Decimal,
          .precision = static_cast<int32_t>(precision),
          .scale = static_cast<int32_t>(scale)};
}

Type fixed_type(int64_t length) {
  if (length < 1 || length > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::Invalid, "fixed[{}] is not a possible length", length);
  }
  return {.id = TypeId::Fixed, .length = static_cast<int32_t>(length)};
}

Type struct_type(std::vector<Field> fields) {
  return {.id = TypeId::Struct, .fields = std::move(fields)};
}

Type list_type(Type element, bool element_required) {
  Type list{.id = TypeId::List};
  list.fields.push_back({"element", std::move(element), element_required});
  return list;
}

Type map_type(Type key, Type value, bool value_required) {
  Type map{.id = TypeId::Map};
  map.fields.push_back({"key", std::move(key), true});
  map.fields.push_back({"value", std::move(value), value_required});
  return map;
}

bool holds_unordered(const Type& type) {
  return is_unordered(type.id) || std::ranges::any_of(type.fields, holds_unordered, &Field::type);
}

std::span<const Field> stored_parts(const Type& type) {
  static const std::array<Field, 2> kOfVariant{Field{"metadata", Type{TypeId::Binary}, true},
                                               Field{"value", Type{TypeId::Binary}, true}};
  return type.id == TypeId::Variant ? std::span<const Field>(kOfVariant) : type.fields;
}

Type spatial_type(TypeId id, std::string_view crs, std::string_view edges) {
  if (crs.empty() || crs.find_first_of("(){},'\"") != crs.npos) {
    fail(ErrorKind::Invalid, "'{}' is not the name of a CRS, such as EPSG:3857",
         first_code_points(crs, 80));
  }
  if (!std::ranges::contains(kEdgeAlgorithms, to_lower(edges))) {
    fail(ErrorKind::Invalid,
         "a geography's edges are spherical, vincenty, thomas, andoyer or karney, not '{}'", edges);
  }
  Type type{id};
  if (crs == kDefaultCrs && to_lower(edges) == kEdgeAlgorithms[0]) return type;
  type.parameters = id == TypeId::Geography ? std::format("{}, {}", crs, to_lower(edges)) : crs;
  return type;
}

std::string crs_of(const Type& type) {
  const std::string_view all = type.parameters;
  const std::string_view crs =
      trim(type.id == TypeId::Geography ? all.substr(0, all.find(',')) : all);
  return std::string(crs.empty() ? kDefaultCrs : crs);
}

std::string edges_of(const Type& type) {
  const size_t comma = type.parameters.find(',');
  const std::string_view edges =
      comma == std::string::npos ? "" : trim(std::string_view(type.parameters).substr(comma + 1));
  return to_lower(edges.empty() ? kEdgeAlgorithms[0] : edges);
}

int32_t decimal_width(int32_t precision) {
  Int128 largest = 0;
  for (int32_t digit = 0; digit < precision; ++digit) largest = largest * 10 + 9;
  return static_cast<int32_t>(decimal_to_bytes(largest).size());
}

}  // namespace serac
