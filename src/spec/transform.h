#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "spec/calendar.h"
#include "spec/value.h"

namespace serac {

struct Transform {
  enum class Kind : uint8_t { Identity, Bucket, Truncate, Year, Month, Day, Hour, Void, Unknown };
  Kind kind = Kind::Identity;
  /// The number of buckets, or the width of a truncation.
  int32_t parameter = 0;
  std::string unknown_name{};

  /// The metadata's spelling, "bucket[16]". A name from a later specification gives Unknown.
  static Transform parse(std::string_view text);
  std::string to_string() const;

  bool applies_to(const Type& source) const;
  Type result_type(const Type& source) const;
  /// One value at a time. Columns go through the functions below.
  Value apply(const Type& source, const Value& value) const;

  bool operator==(const Transform&) const = default;
};

/// Murmur3, x86 variant, seed 0.
int32_t hash_bytes(std::string_view bytes);

/// hash_bytes() of the value's eight bytes, without branches so that loops over it vectorise.
constexpr int32_t hash_long(int64_t value) {
  uint32_t hash = 0;
  for (const int shift : {0, 32}) {
    const auto word = static_cast<uint32_t>(static_cast<uint64_t>(value) >> shift);
    hash =
        std::rotl(hash ^ (std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U), 13) * 5 + 0xe6546b64U;
  }
  hash ^= 8;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return static_cast<int32_t>(hash ^ (hash >> 16));
}

int32_t hash_decimal(Int128 unscaled);

constexpr int32_t bucket_of(int32_t hash, int32_t buckets) {
  return (hash & std::numeric_limits<int32_t>::max()) % buckets;
}

/// Wraps around just above the type's minimum, as Java's does.
template <typename Integer>
constexpr Integer truncate_integer(Integer value, int32_t width) {
  const Integer remainder = value % width;
  Integer result{};
  __builtin_sub_overflow(value, remainder < 0 ? remainder + width : remainder, &result);
  return result;
}

constexpr int32_t years_of_days(int64_t days) {
  return static_cast<int32_t>(civil_date(days).year - 1970);
}

constexpr int32_t months_of_days(int64_t days) {
  const CivilDate date = civil_date(days);
  return static_cast<int32_t>((date.year - 1970) * 12 + date.month - 1);
}

}  // namespace serac
