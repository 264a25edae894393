#include "spec/transform.h"

#include <array>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"

namespace serac {
namespace {

using Kind = Transform::Kind;

/// In the order of Kind.
constexpr std::array<std::string_view, 8> kNames = {"identity", "bucket", "truncate", "year",
                                                    "month",    "day",    "hour",     "void"};

bool takes_parameter(Kind kind) { return kind == Kind::Bucket || kind == Kind::Truncate; }

int64_t micros_of(TypeId id, int64_t value) {
  return is_nanosecond(id) ? floor_div(value, 1000) : value;
}

int64_t days_of(TypeId id, int64_t value) {
  return id == TypeId::Date ? value : floor_div(micros_of(id, value), kMicrosPerDay);
}

int32_t hash_value(TypeId id, const Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return hash_long(micros_of(id, *number));
  if (const auto* unscaled = std::get_if<Int128>(&value)) return hash_decimal(*unscaled);
  return hash_bytes(std::get<std::string>(value));
}

Value truncate_value(TypeId id, const Value& value, int32_t width) {
  switch (id) {
    case TypeId::Int:
      return int64_t{truncate_integer(static_cast<int32_t>(std::get<int64_t>(value)), width)};
    case TypeId::Long: return truncate_integer(std::get<int64_t>(value), width);
    case TypeId::Decimal: return truncate_integer(std::get<Int128>(value), width);
    case TypeId::String: return std::string(first_code_points(std::get<std::string>(value), width));
    default: return std::get<std::string>(value).substr(0, width);
  }
}

}  // namespace

int32_t hash_bytes(std::string_view bytes) {
  const auto scramble = [](uint32_t word) {
    return std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
  };
  uint32_t hash = 0;
  size_t i = 0;
  for (; i + 4 <= bytes.size(); i += 4) {
    hash =
        std::rotl(hash ^ scramble(load_little_endian<uint32_t>(&bytes[i])), 13) * 5 + 0xe6546b64U;
  }
  uint32_t tail = 0;
  for (size_t j = bytes.size(); j-- > i;) tail = (tail << 8) | static_cast<uint8_t>(bytes[j]);
  hash ^= scramble(tail) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return static_cast<int32_t>(hash ^ (hash >> 16));
}

int32_t hash_decimal(Int128 unscaled) { return hash_bytes(decimal_to_bytes(unscaled)); }

Transform Transform::parse(std::string_view text) {
  const std::string lower = to_lower(text);
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (!lower.starts_with(kNames[i])) continue;
    const auto kind = static_cast<Kind>(i);
    const std::string_view rest = std::string_view(lower).substr(kNames[i].size());
    if (!takes_parameter(kind) && rest.empty()) return {kind};
    if (takes_parameter(kind) && rest.starts_with('[') && rest.ends_with(']')) {
      const auto parameter = parse_integer(trim(rest.substr(1, rest.size() - 2)));
      if (!parameter) break;
      if (*parameter < 1 || !std::in_range<int32_t>(*parameter)) {
        fail(ErrorKind::Invalid, "{} needs a number from 1 to 2147483647, not {}", kNames[i],
             *parameter);
      }
      return {kind, static_cast<int32_t>(*parameter)};
    }
  }
  return {.kind = Kind::Unknown, .unknown_name = std::string(text)};
}

std::string Transform::to_string() const {
  if (kind == Kind::Unknown) return unknown_name;
  const std::string_view name = kNames[std::to_underlying(kind)];
  return takes_parameter(kind) ? std::format("{}[{}]", name, parameter) : std::string(name);
}

bool Transform::applies_to(const Type& source) const {
  const TypeId id = source.id;
  const bool is_primitive = !is_nested(id) && !is_unordered(id);
  switch (kind) {
    case Kind::Identity: return is_primitive;
    case Kind::Bucket:
      return is_primitive && id != TypeId::Boolean && id != TypeId::Unknown && !is_floating(id);
    case Kind::Truncate:
      return id == TypeId::Int || id == TypeId::Long || id == TypeId::Decimal ||
             id == TypeId::String || id == TypeId::Binary;
    case Kind::Year:
    case Kind::Month:
    case Kind::Day: return id == TypeId::Date || is_timestamp(id);
    case Kind::Hour: return is_timestamp(id);
    case Kind::Void: return true;
    default: return false;
  }
}

Type Transform::result_type(const Type& source) const {
  switch (kind) {
    case Kind::Identity:
    case Kind::Truncate: return source;
    case Kind::Void:
      return is_nested(source.id) || is_unordered(source.id) ? Type{TypeId::Int} : source;
    case Kind::Day: return {TypeId::Date};
    case Kind::Unknown: return {TypeId::String};  // as in Java
    default: return {TypeId::Int};
  }
}

Value Transform::apply(const Type& source, const Value& value) const {
  if (is_null(value)) return {};
  const auto days = [&] { return days_of(source.id, std::get<int64_t>(value)); };
  switch (kind) {
    case Kind::Identity: return value;
    case Kind::Bucket: return int64_t{bucket_of(hash_value(source.id, value), parameter)};
    case Kind::Truncate: return truncate_value(source.id, value, parameter);
    case Kind::Year: return int64_t{years_of_days(days())};
    case Kind::Month: return int64_t{months_of_days(days())};
    case Kind::Day: return days();
    case Kind::Hour:
      return int64_t{static_cast<int32_t>(
          floor_div(micros_of(source.id, std::get<int64_t>(value)), kMicrosPerHour))};
    case Kind::Void: return {};
    default: fail(ErrorKind::Unsupported, "the transform {} is not known", unknown_name);
  }
}

}  // namespace serac
