#include "datafile/field_levels.h"

#include "base/error.h"
#include "datafile/parquet_write/stored_column.h"
#include "spec/schema.h"

namespace serac {
namespace {

void add_children(FieldLevels& parent, std::span<const Field> fields, const std::string& path) {
  const bool repeats = parent.field != nullptr && (parent.field->type.id == TypeId::List ||
                                                   parent.field->type.id == TypeId::Map);
  parent.end_column = parent.first_column;
  for (const Field& field : fields) {
    if (!repeats && !is_stored(field, fields)) continue;
    if (field.type.id == TypeId::Unknown) {
      fail(
          ErrorKind::Unsupported,
          "column '{}{}' is of type unknown, which ORC and Avro take only as a field beside one of "
          "another type",
          path, field.name);
    }
    const auto reached = static_cast<uint8_t>(parent.definition + (repeats ? 1 : 0));
    FieldLevels child{.field = &field,
                      .first_column = parent.end_column,
                      .end_column = parent.end_column + 1,
                      .repetition = static_cast<uint8_t>(parent.repetition + (repeats ? 1 : 0)),
                      .slot_level = repeats ? reached : parent.slot_level,
                      .definition = static_cast<uint8_t>(reached + (field.required ? 0 : 1))};
    if (const std::span<const Field> parts = stored_parts(field.type); !parts.empty()) {
      add_children(child, parts, path + field.name + ".");
    }
    parent.end_column = child.end_column;
    parent.children.push_back(std::move(child));
  }
}

}  // namespace

FieldLevels levels_of_row(std::span<const Field> fields) {
  FieldLevels row;
  add_children(row, fields, "");
  return row;
}

}  // namespace serac
