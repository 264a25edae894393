#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spec/value.h"

namespace serac::text {

/// What points and commas mean in a column's numbers. The first two are for columns that have not
/// shown enough: they refuse whatever would need more to be known.
enum class NumberStyle : uint8_t {
  Whole,  // 1234
  Plain,  // 1234.5
  Point,  // 1,234.5
  Comma,  // 1.234,5
};

/// A number as it was written: digits times ten to the exponent.
struct Number {
  /// Without leading zeros. Empty for zero.
  std::string digits{};
  int exponent = 0;
  bool negative = false;
  /// NaN or infinity, which have no digits.
  std::optional<double> special{};
  bool has_mark = false;
  bool has_exponent = false;
  /// Written as only a code is: 007, +4930123456.
  bool code = false;
  /// A whole number written as other things are too: (12), 12-, 123 456, 10.100.100.100.
  bool doubtful = false;

  bool is_written_whole() const { return !has_mark && !has_exponent && !special; }
};

/// Beside digits, marks and an exponent it takes spaces or apostrophes between thousands, and a
/// minus as a typographer or an accountant writes it.
std::optional<Number> scan_number(std::string_view text, NumberStyle style);

/// Times ten to the scale. Nothing unless that is a whole number of at most 38 digits.
std::optional<Int128> to_unscaled(const Number& number, int scale);
std::optional<int64_t> to_long(const Number& number);
/// The nearest. Nothing beyond the type's range.
std::optional<double> to_double(const Number& number);
std::optional<float> to_float(const Number& number);

/// Whether a double holds it, so that the digits that were written would be printed again.
bool survives_as_double(const Number& number);

}  // namespace serac::text
