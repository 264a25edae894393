#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "datafile/parquet_read/file_schema.h"
#include "spec/value.h"

namespace serac::parquet_read {

/// How a column's plain values become the slots of a compact array of the table's type.
struct Conversion {
  enum class Kind : uint8_t {
    Copy,
    View,
    FloatToDouble,
    // These read an integer, scale it, and check that it fits.
    Signed,
    Unsigned,
    BigEndian,
    Int96,
  };
  Kind kind = Kind::Copy;
  Type type{};
  /// As plain_width() and compact_width() give them.
  size_t from = 0;
  size_t to = 0;
  int64_t multiplier = 1;
  int64_t divisor = 1;
  std::string_view column_name{};
};

/// Throws if the column cannot be read as that type.
Conversion find_conversion(const StoredField& field, const Type& type);

/// These are not for Kind::View. The first is for values of fixed width, in a padded buffer.
void convert_values(const Conversion& conversion, const char* in, size_t count, char* out);
void convert_value(const Conversion& conversion, std::string_view in, char* out);

/// Nothing where the bytes are no value of the type.
std::optional<Value> value_of_plain(const Conversion& conversion, std::string_view bytes);

/// The only bytes, without a length, that a file can hold for the value. Nothing where there are
/// several forms, or none. -0.0 and 0.0 count as different values.
std::optional<std::string> plain_of_value(const Conversion& conversion, const Value& value);

}  // namespace serac::parquet_read
