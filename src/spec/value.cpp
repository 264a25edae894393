#include "spec/value.h"

#include <cmath>

#include "base/bytes.h"
#include "base/error.h"
#include "spec/schema.h"

namespace serac {
namespace {

std::weak_ordering compare_doubles(double a, double b) {
  if (a < b) return std::weak_ordering::less;
  if (a > b) return std::weak_ordering::greater;
  return std::isnan(a) <=> std::isnan(b);
}

template <typename Stored>
std::string little_endian(auto value) {
  std::string bytes;
  append_little_endian(bytes, static_cast<Stored>(value));
  return bytes;
}

std::optional<Value> timestamp_from_date(int64_t days, TypeId id) {
  const int64_t per_day = is_nanosecond(id) ? kMicrosPerDay * 1000 : kMicrosPerDay;
  int64_t result = 0;
  if (__builtin_mul_overflow(days, per_day, &result)) return std::nullopt;
  return result;
}

}  // namespace

bool is_nan(const Value& value) {
  const auto* number = std::get_if<double>(&value);
  return number != nullptr && std::isnan(*number);
}

std::weak_ordering compare(const Value& a, const Value& b) {
  if (a.index() != b.index()) return a.index() <=> b.index();
  if (const auto* x = std::get_if<int64_t>(&a)) return *x <=> std::get<int64_t>(b);
  if (const auto* x = std::get_if<std::string>(&a)) return *x <=> std::get<std::string>(b);
  if (const auto* x = std::get_if<double>(&a)) return compare_doubles(*x, std::get<double>(b));
  if (const auto* x = std::get_if<Int128>(&a)) return *x <=> std::get<Int128>(b);
  return std::weak_ordering::equivalent;
}

std::weak_ordering compare_total(const Value& a, const Value& b) {
  const std::weak_ordering order = compare(a, b);
  const auto* x = std::get_if<double>(&a);
  if (order != 0 || x == nullptr || *x != 0) return order;
  return std::signbit(std::get<double>(b)) <=> std::signbit(*x);
}

std::string to_bound(const Type& type, const Value& value) {
  if (const auto* bytes = std::get_if<std::string>(&value)) return *bytes;
  switch (type.id) {
    case TypeId::Boolean: return little_endian<uint8_t>(std::get<int64_t>(value));
    case TypeId::Int:
    case TypeId::Date: return little_endian<int32_t>(std::get<int64_t>(value));
    case TypeId::Float: return little_endian<float>(std::get<double>(value));
    case TypeId::Double: return little_endian<double>(std::get<double>(value));
    case TypeId::Decimal: return decimal_to_bytes(std::get<Int128>(value));
    default: return little_endian<int64_t>(std::get<int64_t>(value));
  }
}

std::optional<Value> from_bound(const Type& type, std::string_view bytes) {
  const size_t size = bytes.size();
  const void* data = bytes.data();
  switch (type.id) {
    case TypeId::Boolean:
      if (size == 1) return int64_t{bytes[0] != 0};
      break;
    // An old snapshot's schema can meet bounds of the promoted type, so both widths read as both.
    case TypeId::Int:
    case TypeId::Long:
      if (size == 4) return int64_t{load_little_endian<int32_t>(data)};
      if (size == 8) return load_little_endian<int64_t>(data);
      break;
    case TypeId::Float:
    case TypeId::Double:
      if (size == 4) return double{load_little_endian<float>(data)};
      if (size == 8) return load_little_endian<double>(data);
      break;
    case TypeId::Date:
      if (size == 4) return int64_t{load_little_endian<int32_t>(data)};
      break;
    case TypeId::Timestamp:
    case TypeId::TimestampNs:
      if (size == 4) return timestamp_from_date(load_little_endian<int32_t>(data), type.id);
      [[fallthrough]];
    case TypeId::Time:
    case TypeId::TimestampTz:
    case TypeId::TimestampTzNs:
      if (size == 8) return load_little_endian<int64_t>(data);
      break;
    case TypeId::Decimal:
      if (size >= 1 && size <= 16) return decimal_from_bytes(bytes);
      break;
    case TypeId::String:
    case TypeId::Uuid:
    case TypeId::Fixed:
    case TypeId::Binary: return std::string(bytes);
    default: break;
  }
  return std::nullopt;
}

std::string decimal_to_bytes(Int128 unscaled, size_t width) {
  if (width == 0) {
    const Int128 magnitude = unscaled < 0 ? ~unscaled : unscaled;
    for (width = 1; (magnitude >> (8 * width - 1)) != 0;) ++width;
  }
  std::string bytes(width, '\0');
  for (size_t i = width; i-- > 0; unscaled >>= 8) bytes[i] = static_cast<char>(unscaled);
  return bytes;
}

Int128 decimal_from_bytes(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > 16) {
    fail(ErrorKind::Corrupt, "a decimal has {} bytes", bytes.size());
  }
  Int128 unscaled = (bytes[0] & 0x80) != 0 ? -1 : 0;
  for (const char byte : bytes) unscaled = (unscaled << 8) | static_cast<uint8_t>(byte);
  return unscaled;
}

}  // namespace serac
