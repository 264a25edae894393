#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <string>
#include "spec/value.h"

// Reading Parquet's variant encoding, version 1.

namespace serac {

/// Of arrays and objects inside each other.
inline constexpr int kMaxVariantDepth = 1000;
/// Of a value, and of its metadata.
inline constexpr size_t kMaxVariantBytes = size_t{128} << 20;
/// Of the names of all a value's members, each counted as often as it is used.
inline constexpr size_t kMaxVariantNameBytes = size_t{512} << 20;

/// Up to Uuid, these are the encoding's numbers of primitive types.
enum class VariantKind : uint8_t {
  Null,
  True,
  False,
  Int8,
  Int16,
  Int32,
  Int64,
  Double,
  Decimal4,
  Decimal8,
  Decimal16,
  Date,
  TimestampTz,
  Timestamp,
  Float,
  Binary,
  String,
  Time,
  TimestampTzNs,
  TimestampNs,
  Uuid,
  Object,
  Array,
};

inline bool is_decimal(VariantKind kind) {
  return kind >= VariantKind::Decimal4 && kind <= VariantKind::Decimal16;
}
/// The bytes of a number, a time, a UUID or a decimal's digits. 0 for the other kinds.
size_t width_of(VariantKind kind);
/// The narrowest kind for a decimal of so many digits, those after the point included.
VariantKind decimal_kind(int precision);
/// 1 for zero.
int count_digits(Int128 unscaled);

struct EncodedVariant {
  std::string_view metadata;
  std::string_view value;
};

/// A value inside a variant that has been checked. Each accessor is for the kinds that it names.
class VariantView {
 public:
  VariantKind kind() const { return kind_; }
  bool is_nested() const { return kind_ >= VariantKind::Object; }

  /// An integer, date, time or timestamp.
  int64_t integer() const;
  /// A decimal.
  Int128 unscaled() const;
  int scale() const { return static_cast<uint8_t>(encoded_[1]); }
  /// A string, binary or UUID; of a number or time, its little-endian bytes.
  std::string_view bytes() const { return encoded_.substr(data_); }

  /// An object or array.
  uint32_t size() const { return size_; }
  VariantView item(uint32_t index) const;
  /// An object.
  std::string_view name(uint32_t index) const { return names_[name_id(index)]; }
  uint32_t name_id(uint32_t index) const;

 private:
  friend class VariantReader;
  /// Takes the value at the start of `bytes`, and checks that it ends within them.
  VariantView(std::span<const std::string_view> names, std::string_view bytes);
  void read_nested_header(std::string_view bytes, uint8_t header);
  uint32_t offset(uint32_t index) const;

  std::span<const std::string_view> names_;
  std::string_view encoded_;
  VariantKind kind_ = VariantKind::Null;
  uint8_t id_width_ = 0;
  uint8_t offset_width_ = 0;
  uint32_t size_ = 0;
  /// Where these parts start in `encoded_`.
  size_t ids_ = 0;
  size_t offsets_ = 0;
  size_t data_ = 1;
};

/// Checks variants, in time that is linear in the limits above, and gives views of them. It is safe
/// on any bytes: it throws ErrorKind::Corrupt for bad ones, and ErrorKind::Unsupported for a later
/// version or type, or beyond a limit.
class VariantReader {
 public:
  /// Other readers search objects by halving, so what is written must have its members in order.
  enum class Order : uint8_t { Any, Sorted };
  explicit VariantReader(Order order = Order::Any) : order_(order) {}
  VariantReader(const VariantReader&) = delete;

  /// The view points into the value's bytes, and is valid until the next call with other metadata.
  VariantView read(EncodedVariant variant);

 private:
  void read_metadata();
  void check(const VariantView& value, int depth);
  void check_names(const VariantView& object);

  Order order_;
  /// What `names_` point into. Neighbouring rows often share it.
  std::string metadata_;
  bool has_metadata_ = false;
  std::vector<std::string_view> names_;
  size_t name_bytes_ = 0;
};

}  // namespace serac
