#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spec/value.h"

namespace serac {

class ThriftWriter;

/// Parquet's physical types, by their numbers.
enum class StorageType : uint8_t {
  Boolean = 0,
  Int32 = 1,
  Int64 = 2,
  Float = 4,
  Double = 5,
  Bytes = 6,
  Fixed = 7,
};

/// A primitive field, as a column of a Parquet file. A variant has two, both of its type, and the
/// first has its id.
struct StoredColumn {
  Type type;
  StorageType storage = StorageType::Int32;
  /// The bytes of one value in memory. 0 for StorageType::Bytes.
  int32_t width = 0;
  int32_t field_id = -1;
  std::vector<std::string> path{};
  uint8_t max_definition = 0;
  uint8_t max_repetition = 0;
};

/// How the specification stores a primitive type.
StoredColumn stored_as(const Type& type);

/// Whether a struct's field has columns. An unknown has none, except that Parquet has no empty
/// groups: a struct of nothing but unknowns keeps its first, as a column of NULLs.
bool is_stored(const Field& field, std::span<const Field> siblings);

/// The columns of a file with these fields, depth first. Throws if a field cannot be stored.
std::vector<StoredColumn> stored_columns(std::span<const Field> fields);

/// Writes the footer's list of schema elements as the given Thrift field.
void write_schema_elements(std::span<const Field> fields, int thrift_id, ThriftWriter& out);

/// Between a non-null value and its bytes in a column.
Value from_stored(const StoredColumn& column, std::string_view bytes);
std::string to_stored(const StoredColumn& column, const Value& value);

}  // namespace serac
