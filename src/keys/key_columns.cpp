#include "keys/key_columns.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace serac {

std::vector<Field> columns_holding(const Schema& schema, std::span<const int32_t> field_ids) {
  std::vector<Field> columns;
  for (const Field& column : schema.fields) {
    const auto holds = [&](int32_t id) { return find_field({&column, 1}, id) != nullptr; };
    if (std::ranges::any_of(field_ids, holds)) columns.push_back(column);
  }
  return columns;
}

int place_of_column(const arrow::Schema& given, const Field& column) {
  if (const int place = given.GetFieldIndex(column.name); place >= 0) return place;
  for (int place = 0; place < given.num_fields(); ++place) {
    if (equals_ignoring_case(given.field(place)->name(), column.name)) return place;
  }
  fail(ErrorKind::Invalid, "column '{}' holds the key, but was not given", column.name);
}

void check_is_key(const Schema& schema, int32_t field_id) {
  const std::vector<const Field*> path = path_to_field(schema.fields, field_id);
  for (const Field* field : path) {
    const TypeId type = field->type.id;
    const bool fits = field != path.back() ? type == TypeId::Struct
                                           : !is_nested(type) && !is_unordered(type) &&
                                                 !is_floating(type) && type != TypeId::Unknown;
    if (fits) continue;
    fail(ErrorKind::Invalid, "column '{}' cannot be part of a key, as '{}' has the type {}",
         full_name(path), field->name, field->type.to_string());
  }
}

}  // namespace serac
