#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "avro/schema.h"
#include "serac/schema.h"

// Avro and Kafka Connect declare their values' types. Such values are written out as plain JSON,
// with dates in ISO 8601, decimals as numbers and bytes in hexadecimal, and go on like any JSON.

namespace serac::ingestion {

/// How a declared value is stored, and what it means.
struct Shape {
  explicit Shape(const avro::Node& node);

  avro::Kind kind;
  std::string name;
  /// Unknown for what can only be null.
  Type type{};
  /// Of an integer that is a date or a time: the nanoseconds that 1 stands for.
  int64_t tick_nanos = 0;
  /// Of bytes that are a decimal.
  std::optional<int32_t> scale{};
  /// Whether it is Debezium's record of a scale and the bytes of a decimal.
  bool is_variable_decimal = false;
  int32_t size;
  std::vector<std::string> symbols;
  std::vector<Shape> children{};

  void append_integer(int64_t value, std::string& json) const;
  void append_text(std::string_view text, std::string& json) const;
  void append_bytes(std::string_view bytes, std::string& json) const;
};

/// Of two's complement bytes, most significant first.
std::string decimal_text(std::string_view bytes, int64_t scale);

/// A count of ticks in the unit of a date or time type. Nothing unless that holds it exactly.
std::optional<int64_t> from_ticks(TypeId type, int64_t ticks, int64_t tick_nanos);

}  // namespace serac::ingestion
