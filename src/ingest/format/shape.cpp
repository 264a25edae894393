#include "ingest/format/shape.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "spec/schema.h"
#include "spec/time_text.h"
#include "spec/value.h"
#include "spec/value_text.h"

namespace serac::ingestion {
namespace {

using avro::Kind;

constexpr int64_t kDayNanos = kMicrosPerDay * 1000;

struct TimeMeaning {
  std::string_view name;
  TypeId type;
  int64_t tick_nanos;
};

/// Connect's names come first: its Timestamp has no zone, though Avro calls it timestamp-millis.
constexpr std::array<TimeMeaning, 19> kTimeMeanings{{
    {"io.debezium.time.Date", TypeId::Date, kDayNanos},
    {"io.debezium.time.Time", TypeId::Time, 1'000'000},
    {"io.debezium.time.MicroTime", TypeId::Time, 1000},
    {"io.debezium.time.NanoTime", TypeId::Time, 1},
    {"io.debezium.time.Timestamp", TypeId::Timestamp, 1'000'000},
    {"io.debezium.time.MicroTimestamp", TypeId::Timestamp, 1000},
    {"io.debezium.time.NanoTimestamp", TypeId::TimestampNs, 1},
    {"org.apache.kafka.connect.data.Date", TypeId::Date, kDayNanos},
    {"org.apache.kafka.connect.data.Time", TypeId::Time, 1'000'000},
    {"org.apache.kafka.connect.data.Timestamp", TypeId::Timestamp, 1'000'000},
    {"date", TypeId::Date, kDayNanos},
    {"time-millis", TypeId::Time, 1'000'000},
    {"time-micros", TypeId::Time, 1000},
    {"timestamp-millis", TypeId::TimestampTz, 1'000'000},
    {"timestamp-micros", TypeId::TimestampTz, 1000},
    {"timestamp-nanos", TypeId::TimestampTzNs, 1},
    {"local-timestamp-millis", TypeId::Timestamp, 1'000'000},
    {"local-timestamp-micros", TypeId::Timestamp, 1000},
    {"local-timestamp-nanos", TypeId::TimestampNs, 1},
}};

constexpr std::array<std::pair<std::string_view, TypeId>, 6> kTextMeanings{{
    {"uuid", TypeId::Uuid},
    {"io.debezium.data.Uuid", TypeId::Uuid},
    {"io.debezium.time.ZonedTimestamp", TypeId::TimestampTz},
    {"io.debezium.time.IsoDate", TypeId::Date},
    {"io.debezium.time.IsoTime", TypeId::Time},
    {"io.debezium.time.IsoTimestamp", TypeId::Timestamp},
}};

bool is_called(const avro::Node& node, std::string_view name) {
  return node.connect_name == name || node.logical_type == name;
}

void describe_integer(const avro::Node& node, Shape& shape) {
  shape.type = {node.kind == Kind::Int ? TypeId::Int : TypeId::Long};
  const auto meaning = std::ranges::find_if(
      kTimeMeanings, [&](const TimeMeaning& one) { return is_called(node, one.name); });
  if (meaning == kTimeMeanings.end()) return;
  shape.type = {meaning->type};
  shape.tick_nanos = meaning->tick_nanos;
  if (node.adjusts_to_utc == false && has_zone(meaning->type)) {
    shape.type = {is_nanosecond(meaning->type) ? TypeId::TimestampNs : TypeId::Timestamp};
  }
}

void describe_bytes(const avro::Node& node, Shape& shape) {
  if (node.logical_type == "decimal") {
    shape.scale = node.scale;
    // Connect's converter writes 64 where the source gives no precision.
    constexpr int32_t kUnstated = 64;
    const bool is_stated = node.precision > 0 && node.precision != kUnstated;
    const int32_t precision = is_stated ? node.precision : kMaxDecimalDigits;
    const bool fits = precision <= kMaxDecimalDigits && node.scale >= 0 && node.scale <= precision;
    shape.type = fits ? decimal_type(precision, node.scale) : Type{TypeId::String};
  } else if (node.logical_type == "uuid" && node.size == 16) {
    shape.type = {TypeId::Uuid};
  } else {
    shape.type = node.kind == Kind::Fixed ? fixed_type(node.size) : Type{TypeId::Binary};
  }
}

Type type_of_text(const avro::Node& node) {
  for (const auto& [name, type] : kTextMeanings) {
    if (is_called(node, name)) return {type};
  }
  return {TypeId::String};
}

Type type_of_record(const std::vector<Shape>& members) {
  std::vector<Field> fields;
  for (const Shape& member : members) {
    if (member.type.id != TypeId::Unknown) fields.push_back({member.name, member.type});
  }
  return fields.empty() ? Type() : struct_type(std::move(fields));
}

/// A choice between several types is kept as text.
Type type_of_union(const std::vector<Shape>& branches) {
  Type type;
  for (const Shape& branch : branches) {
    if (branch.kind == Kind::Null) continue;
    type = type.id == TypeId::Unknown ? branch.type : Type{TypeId::String};
  }
  return type;
}

}  // namespace

Shape::Shape(const avro::Node& node)
    : kind(node.kind), name(node.name), size(node.size), symbols(node.symbols) {
  for (const avro::Node& child : node.children) children.emplace_back(child);
  const auto item_type = [&] {
    return children[0].type.id == TypeId::Unknown ? Type{TypeId::String} : children[0].type;
  };
  switch (kind) {
    case Kind::Null: break;
    case Kind::Boolean: type = {TypeId::Boolean}; break;
    case Kind::Int:
    case Kind::Long: describe_integer(node, *this); break;
    case Kind::Float: type = {TypeId::Float}; break;
    case Kind::Double: type = {TypeId::Double}; break;
    case Kind::Bytes:
    case Kind::Fixed: describe_bytes(node, *this); break;
    case Kind::String:
    case Kind::Enum: type = type_of_text(node); break;
    case Kind::Array: type = list_type(item_type()); break;
    case Kind::Map: type = map_type({TypeId::String}, item_type()); break;
    case Kind::Union: type = type_of_union(children); break;
    case Kind::Record:
      is_variable_decimal = node.connect_name == "io.debezium.data.VariableScaleDecimal";
      type = is_variable_decimal ? Type{TypeId::String} : type_of_record(children);
  }
}

void Shape::append_integer(int64_t value, std::string& json) const {
  if (tick_nanos == 0) {
    json += std::to_string(value);
    return;
  }
  const std::optional<int64_t> time = from_ticks(type.id, value, tick_nanos);
  if (!time) fail(ErrorKind::Invalid, "the value {} is no {}", value, type.to_string());
  json += '"' + format_temporal(type.id, *time) + '"';
}

void Shape::append_text(std::string_view text, std::string& json) const {
  // Debezium's isostring mode puts a Z after values that have no zone.
  const bool is_local =
      type.id == TypeId::Date || type.id == TypeId::Time || type.id == TypeId::Timestamp;
  if (is_local && text.ends_with('Z')) text.remove_suffix(1);
  append_json_string(json, text);
}

void Shape::append_bytes(std::string_view bytes, std::string& json) const {
  if (scale) {
    json += decimal_text(bytes, *scale);
  } else {
    json += '"' +
            (type.id == TypeId::Uuid ? format_value(type, std::string(bytes)) : to_hex(bytes)) +
            '"';
  }
}

std::string decimal_text(std::string_view bytes, int64_t scale) {
  constexpr int64_t kLimit = 1000;
  if (bytes.empty() || std::ssize(bytes) > kLimit || scale > kLimit || scale < -kLimit) {
    fail(ErrorKind::Invalid, "{} bytes with the scale {} are no decimal", bytes.size(), scale);
  }
  const bool is_negative = static_cast<int8_t>(bytes[0]) < 0;
  // Lowest digit first. The complement of a negative number is one short of its magnitude.
  std::string digits;
  const auto multiply_and_add = [&](int factor, int carry) {
    for (size_t at = 0; at < digits.size() || carry > 0; ++at, carry /= 10) {
      if (at == digits.size()) digits += '0';
      carry += (digits[at] - '0') * factor;
      digits[at] = static_cast<char>('0' + carry % 10);
    }
  };
  for (const char byte : bytes)
    multiply_and_add(256, static_cast<uint8_t>(is_negative ? ~byte : byte));
  multiply_and_add(1, is_negative ? 1 : 0);
  if (scale < 0 && !digits.empty()) digits.insert(0, -scale, '0');
  digits.resize(std::max<int64_t>(std::ssize(digits), std::max<int64_t>(scale, 0) + 1), '0');
  if (scale > 0) digits.insert(scale, 1, '.');
  if (is_negative) digits += '-';
  return {digits.rbegin(), digits.rend()};
}

std::optional<int64_t> from_ticks(TypeId type, int64_t ticks, int64_t tick_nanos) {
  const int64_t unit = type == TypeId::Date ? kDayNanos : is_nanosecond(type) ? 1 : 1000;
  const Int128 nanos = Int128{ticks} * tick_nanos;
  const auto value = static_cast<int64_t>(nanos / unit);
  if (Int128{value} * unit != nanos || (type == TypeId::Date && !std::in_range<int32_t>(value)) ||
      (type == TypeId::Time && (value < 0 || value >= kMicrosPerDay))) {
    return std::nullopt;
  }
  return value;
}

}  // namespace serac::ingestion
