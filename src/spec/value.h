#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "serac/schema.h"

namespace serac {

__extension__ using Int128 = __int128;

inline constexpr int kMaxDecimalDigits = 38;

/// One value of a primitive type, which is kept apart from it.
///   monostate  NULL
///   int64_t    boolean, int, long, date, time and timestamps
///   double     float and double
///   Int128     decimal, unscaled
///   string     string, uuid (16 bytes), fixed and binary
/// So a value is unchanged when int becomes long, float becomes double or a decimal widens.
using Value = std::variant<std::monostate, int64_t, double, Int128, std::string>;

inline bool is_null(const Value& value) { return value.index() == 0; }
bool is_nan(const Value& value);
/// Of a value that is an int64_t or a decimal.
inline Int128 integer_of(const Value& value) {
  const auto* decimal = std::get_if<Int128>(&value);
  return decimal != nullptr ? *decimal : std::get<int64_t>(value);
}

/// SQL's order of two values of one type: NULL first, -0.0 equal to 0.0, NaN equal to itself and
/// above all else, bytes unsigned.
std::weak_ordering compare(const Value& a, const Value& b);
/// The order of bounds and partitions: as compare(), but -0.0 is below 0.0.
std::weak_ordering compare_total(const Value& a, const Value& b);

/// The specification's binary form of a non-null value, used for bounds.
std::string to_bound(const Type& type, const Value& value);
/// Accepts what was written before a promotion. Nothing where the bytes are not of this type.
std::optional<Value> from_bound(const Type& type, std::string_view bytes);

/// Two's complement, most significant byte first. Width 0 means the fewest bytes.
std::string decimal_to_bytes(Int128 unscaled, size_t width = 0);
/// From 1 to 16 bytes.
Int128 decimal_from_bytes(std::string_view bytes);

/// Rounds towards negative infinity. The divisor is positive.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

inline constexpr int64_t kMicrosPerHour = 3'600'000'000;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

}  // namespace serac
