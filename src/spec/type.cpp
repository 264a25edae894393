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

bool holds_opaque(const Type& type) {
  return is_opaque(type.id) || std::ranges::any_of(type.fields, holds_opaque, &Field::type);
}

int32_t decimal_width(int32_t precision) {
  Int128 largest = 0;
  for (int32_t digit = 0; digit < precision; ++digit) largest = largest * 10 + 9;
  return static_cast<int32_t>(decimal_to_bytes(largest).size());
}

}  // namespace serac
