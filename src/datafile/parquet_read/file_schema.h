#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "datafile/parquet_read/thrift_reader.h"
#include "serac/schema.h"

namespace serac::parquet_read {

enum class Physical : uint8_t { Boolean, Int32, Int64, Int96, Float, Double, Bytes, Fixed };

/// The logical types that change how a field is read. Other covers those that Iceberg lacks.
enum class Logical : uint8_t {
  None,
  List,
  Map,
  Decimal,
  Date,
  Time,
  Timestamp,
  Unsigned,
  Null,
  Variant,
  Other
};

/// A field of a file in Iceberg's shape: a list has its element as its child and a map has its key
/// and value, whichever of Parquet's layouts the file uses.
struct StoredField {
  enum class Kind : uint8_t { Primitive, Struct, List, Map };
  Kind kind = Kind::Primitive;
  std::string_view name{};
  std::optional<int32_t> id{};
  std::vector<StoredField> children{};

  /// An entry of the levels starts a value or a NULL of this field if its repetition is at most
  /// `repetition` and its definition is at least `slot_level`. From `definition` up it is a value.
  uint8_t repetition = 0;
  uint8_t slot_level = 0;
  uint8_t definition = 0;

  /// The rest describes a primitive.
  size_t column = 0;
  Physical physical = Physical::Boolean;
  Logical logical = Logical::None;
  int32_t length = 0;
  int32_t scale = 0;
  int64_t ticks_per_second = 0;

  /// These tell its own type, but have no bearing on reading it as a given one.
  int32_t precision = 0;
  /// Of an integer, if the file says.
  uint8_t bits = 0;
  bool is_unsigned = false;
  bool is_text = false;
  bool is_uuid = false;
  bool is_utc = true;
  /// Geometry or Geography if it is one, and then perhaps its CRS and the number of its algorithm.
  std::optional<TypeId> spatial{};
  std::string_view crs{};
  int32_t edges = 0;
  /// Whether it has a logical type of a later version of Parquet.
  bool is_unheard_of = false;
};

struct FileSchema {
  StoredField root;
  size_t columns = 0;
  bool has_ids = false;
};

/// Takes the pending list of schema elements. Names point into the reader's bytes.
FileSchema read_file_schema(ThriftReader& in);

}  // namespace serac::parquet_read
