#pragma once

#include <duckdb/common/types/variant.hpp>
#include <duckdb/common/types/vector.hpp>
#include <string>
#include <vector>

#include "variant/builder.h"

// Between Parquet's variants and DuckDB's VARIANT vectors, both ways without loss.
//
// DuckDB has no nanosecond timestamp with a zone, and ties a decimal's bytes to its digits. Such a
// value is followed, in its row's data, by kind_marker() and its own VariantKind. DuckDB never
// looks there, and keeps those bytes when it moves a row or extracts a part of it.

namespace serac::text {
struct JsonNode;
}

namespace serac::sql {

/// Sixteen bytes that differ from one process to the next, so that no stored value can pose as
/// them.
std::string_view kind_marker();

/// Not thread-safe.
class VariantVectorWriter {
 public:
  /// These set a row of a flat vector. They throw as VariantReader and text::to_variant().
  void put(EncodedVariant variant, duckdb::Vector& out, duckdb::idx_t row);
  void put_json(const text::JsonNode& json, duckdb::Vector& out, duckdb::idx_t row);

 private:
  uint32_t add(const VariantView& value);
  void add_nested(const VariantView& value);
  void add_primitive(const VariantView& value);
  void add_decimal(const VariantView& value);
  void add_varint(size_t number);
  void write_lists(duckdb::Vector& out, duckdb::idx_t row) const;

  VariantReader reader_;
  VariantBuilder builder_;
  std::vector<uint8_t> types_;
  std::vector<uint32_t> offsets_;
  std::vector<std::string_view> keys_;
  /// For each member or item: its place in `keys_`, if any, and in the two above.
  std::vector<uint32_t> child_keys_;
  std::vector<uint32_t> child_values_;
  std::string data_;
};

/// Not thread-safe. The vector must outlive this.
class VariantVectorReader {
 public:
  /// What becomes of a value, such as an INTERVAL, that Parquet's variants have no type for.
  enum class Foreign : uint8_t { Refused, AsText };
  VariantVectorReader(duckdb::Vector& variants, duckdb::idx_t count, Foreign foreign);

  bool is_null(duckdb::idx_t row) const { return !variants_.RowIsValid(row); }
  /// For a row that is not NULL. Valid until the next call.
  EncodedVariant encode(duckdb::idx_t row);

 private:
  void add(uint32_t index);
  void add_nested(uint32_t index, VariantKind kind);
  /// These return false if the value is foreign.
  bool add_primitive(uint32_t index);
  bool add_wide_integer(Int128 value);
  bool add_time(VariantKind kind, int64_t ticks, int64_t multiplier);
  void add_decimal(uint32_t index);
  /// The kind that is marked from `end` on in the row's data, or else `usual`.
  VariantKind marked_kind(const char* end, VariantKind usual) const;

  duckdb::RecursiveUnifiedVectorFormat format_;
  duckdb::UnifiedVariantVectorData variants_;
  Foreign foreign_;
  duckdb::idx_t row_ = 0;
  VariantBuilder builder_;
};

/// STRUCT(metadata BLOB, value BLOB)
duckdb::LogicalType encoded_variant_type();
/// A flat vector of that type, whose members are empty where it is NULL. Refuses foreign values.
duckdb::Vector encode_variants(duckdb::Vector& variants, duckdb::idx_t count);

}  // namespace serac::sql
