#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Declared by the Arrow C data interface.
struct ArrowSchema;

namespace serac {

enum class TypeId : uint8_t {
  Unknown,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Decimal,
  Date,
  Time,
  Timestamp,
  TimestampTz,
  TimestampNs,
  TimestampTzNs,
  String,
  Uuid,
  Fixed,
  Binary,
  Struct,
  List,
  Map,
  Variant,
  Geometry,
  Geography,
};

struct Field;

/// An Iceberg type.
struct Type {
  TypeId id = TypeId::Unknown;
  int32_t precision = 0;     // of a decimal
  int32_t scale = 0;         // of a decimal
  int32_t length = 0;        // of a fixed
  std::string parameters{};  // of a spatial type: the text between its parentheses
  /// A struct's fields, a list's "element", or a map's "key" and "value".
  std::vector<Field> fields;

  /// Parses a type as Iceberg's specification or Spark spells it: "long", "decimal(9,2)",
  /// "struct<x: double not null, tags: list<string>>". Nested fields get no ids.
  static Type parse(std::string_view text);
  std::string to_string() const;

  bool operator==(const Type& other) const;
};

struct Field {
  std::string name;
  Type type;
  bool required = false;
  std::string doc{};
  /// Defaults, in the specification's JSON form for single values: `34`, `"2017-11-16"`.
  std::optional<std::string> initial_default{};
  std::optional<std::string> write_default{};
  /// Assigned when the table is created.
  int32_t id = -1;

  bool operator==(const Field&) const = default;
};

struct Schema {
  std::vector<Field> fields;
  std::vector<int32_t> identifier_field_ids{};
  int32_t id = 0;

  /// Parses a list of columns: "id long not null, name string".
  static Schema parse(std::string_view text);
  /// The columns that hold such rows. It releases `given`. Nanoseconds need format version 3;
  /// before that the column gets microseconds, and a write refuses a value that would lose digits.
  static Schema from_arrow(ArrowSchema& given, int format_version = 2);
  /// The types in which a scan gives these columns. The caller releases `out`.
  void to_arrow(ArrowSchema& out) const;

  bool operator==(const Schema&) const = default;
};

}  // namespace serac
