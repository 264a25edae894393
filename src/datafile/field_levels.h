#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "datafile/parquet_write/shredded_column.h"
#include "serac/schema.h"

namespace serac {

/// How to find a field's values again among shredded columns, for formats that keep no levels.
struct FieldLevels {
  /// Null for the row itself.
  const Field* field = nullptr;
  /// The stored columns at or below it. There is at least one.
  size_t first_column = 0;
  size_t end_column = 0;
  /// An entry starts a value or a NULL of this field if its repetition is at most `repetition` and
  /// its definition is at least `slot_level`. From `definition` up it is a value, and above that a
  /// list or map has items.
  uint8_t repetition = 0;
  uint8_t slot_level = 0;
  uint8_t definition = 0;
  /// Without those of the type unknown.
  std::vector<FieldLevels> children{};
};

/// It points into the fields. Throws where an unknown is all that a struct, list or map holds,
/// which only Parquet can store.
FieldLevels levels_of_row(std::span<const Field> fields);

inline uint8_t definition_at(const ShreddedColumn& column, int32_t entry) {
  return column.definitions != nullptr ? column.definitions[entry] : column.max_definition;
}

}  // namespace serac
