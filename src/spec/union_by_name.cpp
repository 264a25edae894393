#include "base/lexer.h"
#include "spec/draft.h"
#include "spec/evolution.h"
#include "spec/schema.h"

namespace serac {
namespace {

/// Whether the column can take such values as it is.
bool holds_already(const Type& column, const Type& given) {
  // A write refuses a value that would lose digits.
  if (is_timestamp(column.id) && is_timestamp(given.id)) {
    return has_zone(column.id) == has_zone(given.id);
  }
  return given.id == TypeId::Unknown || column.to_string() == given.to_string() ||
         is_widening(given, column);
}

void unite(Draft& draft, const std::string& prefix, std::span<const Field> columns,
           std::span<const Field> given) {
  for (const Field& field : given) {
    const Field* column = find_field_named(columns, field.name);
    const std::string name = prefix + quote_name_if_needed(column ? column->name : field.name);
    if (column == nullptr) {
      alter(draft, AddColumn{.column = name, .type = field.type, .doc = field.doc});
      continue;
    }
    if (column->required && !field.required) alter(draft, SetRequired{name, false});
    if (is_nested(column->type.id) && column->type.id == field.type.id) {
      unite(draft, name + '.', column->type.fields, field.type.fields);
    } else if (!holds_already(column->type, field.type)) {
      alter(draft, WidenColumn{name, field.type});
    }
  }
}

}  // namespace

void alter(Draft& draft, const UnionByName& with) {
  const Schema before = draft.schema;
  unite(draft, "", before.fields, with.schema.fields);
}

}  // namespace serac
