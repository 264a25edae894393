#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace serac::avro {

enum class Kind : uint8_t {
  Null,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Bytes,
  String,
  Fixed,
  Enum,
  Record,
  Array,
  Map,
  Union,
};

/// A type of a writer's schema, with named types expanded in place.
struct Node {
  Kind kind = Kind::Null;
  /// Of a fixed.
  int32_t size = 0;
  /// If it is stored as just so many variable-length integers, their number; else 0.
  int32_t varints = 0;
  /// A record's fields, a union's branches, or an array's or map's item.
  std::vector<Node> children{};
  /// Where it is a record's field, or an array's or map's item. The id is Iceberg's, or -1.
  std::string name{};
  int32_t field_id = -1;
  /// Of a map.
  int32_t key_id = -1;
  /// Of an enum.
  std::vector<std::string> symbols{};

  /// Empty where there is none. The rest are its parameters.
  std::string logical_type{};
  int32_t precision = 0;
  int32_t scale = 0;
  std::optional<bool> adjusts_to_utc{};
  /// Kafka Connect's name for what it means, such as io.debezium.time.Date.
  std::string connect_name{};

  /// The branch of an optional value, or else itself. Throws for any other union.
  const Node& without_null() const;
};

inline constexpr size_t kMaxSchemaNodes = 100'000;

/// Recursive types are refused: Iceberg has none.
Node parse_schema(std::string_view json);

/// A name that Avro accepts: "a key" becomes "a_x20key", as in Java.
std::string legal_name(std::string_view name);

}  // namespace serac::avro
