#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "serac/schema.h"

namespace serac {

inline constexpr int kMaxTypeDepth = 100;

inline constexpr int32_t kFileColumnId = 2147483646;
inline constexpr int32_t kPositionColumnId = 2147483645;
inline constexpr int32_t kSpecIdColumnId = 2147483643;
inline constexpr int32_t kPartitionColumnId = 2147483642;
inline constexpr int32_t kRowIdColumnId = 2147483540;
inline constexpr int32_t kLastUpdatedColumnId = 2147483539;
inline constexpr int32_t kDeleteFilePathId = 2147483546;
inline constexpr int32_t kDeletePositionId = 2147483545;

/// These check their parameters.
Type decimal_type(int64_t precision, int64_t scale);
Type fixed_type(int64_t length);
Type struct_type(std::vector<Field> fields);
Type list_type(Type element, bool element_required = false);
Type map_type(Type key, Type value, bool value_required = false);

inline bool is_nested(TypeId id) {
  return id == TypeId::Struct || id == TypeId::List || id == TypeId::Map;
}
inline bool is_floating(TypeId id) { return id == TypeId::Float || id == TypeId::Double; }
inline bool is_numeric(TypeId id) {
  return id == TypeId::Int || id == TypeId::Long || id == TypeId::Decimal || is_floating(id);
}
inline bool is_nanosecond(TypeId id) {
  return id == TypeId::TimestampNs || id == TypeId::TimestampTzNs;
}
inline bool has_zone(TypeId id) { return id == TypeId::TimestampTz || id == TypeId::TimestampTzNs; }
inline bool is_timestamp(TypeId id) {
  return id == TypeId::Timestamp || id == TypeId::TimestampTz || is_nanosecond(id);
}
inline bool is_temporal(TypeId id) {
  return id == TypeId::Date || id == TypeId::Time || is_timestamp(id);
}
inline bool is_spatial(TypeId id) { return id == TypeId::Geometry || id == TypeId::Geography; }
/// Variant and the spatial types, whose bytes say nothing of order or equality. They cannot be
/// compared in a filter, or be a key, a partition or a default.
inline bool is_unordered(TypeId id) { return id == TypeId::Variant || is_spatial(id); }
/// Whether it is, or holds at any depth, such a type.
bool holds_unordered(const Type& type);

/// The fields that files and Arrow hold for a type: its own, or a variant's "metadata" and "value",
/// which have no ids.
std::span<const Field> stored_parts(const Type& type);

inline constexpr std::string_view kDefaultCrs = "OGC:CRS84";
/// In the order of Parquet's numbers. The first is the default.
inline constexpr auto kEdgeAlgorithms =
    std::to_array<std::string_view>({"spherical", "vincenty", "thomas", "andoyer", "karney"});

/// Leaves out parameters that are the defaults. Throws for a CRS that a type's name cannot hold.
Type spatial_type(TypeId id, std::string_view crs, std::string_view edges = kEdgeAlgorithms[0]);
/// Of a spatial type.
std::string crs_of(const Type& type);
/// Of a geography, in lower case.
std::string edges_of(const Type& type);

/// The fewest bytes that hold every unscaled value of that precision.
int32_t decimal_width(int32_t precision);

/// Calls `visit` for each field at any depth, parents first, with the fields that lead to it
/// (itself last).
void for_each_field(std::span<const Field> fields,
                    const std::function<void(std::span<const Field* const> path)>& visit);

/// The fields from the top down to the one with this id. Empty if there is none.
std::vector<const Field*> path_to_field(std::span<const Field> fields, int32_t id);
const Field* find_field(std::span<const Field> fields, int32_t id);
/// "address.city", unquoted, as in table properties.
std::string full_name(std::span<const Field* const> path);

/// Among these fields only: the exact name, or else the only one that differs in letter case.
const Field* find_field_named(std::span<const Field> fields, std::string_view name);
/// The fields of another schema that have the names of those in `path`, as far as there are any.
std::vector<const Field*> namesakes_of(std::span<const Field* const> path, const Schema& schema);
/// Follows names through structs. Throws where there is no such column.
const Field& resolve_column(const Schema& schema, std::span<const std::string> names);

int32_t highest_field_id(const Schema& schema);

/// Numbers the fields from last_id + 1 in Java's order. A field whose full name is in `previous`
/// keeps the id it has there, if its old values can be read as its new type.
Schema with_fresh_ids(const Schema& schema, int32_t& last_id, const Schema* previous = nullptr);

/// Throws unless a table of that format version can have this schema.
void validate_schema(const Schema& schema, int format_version);

}  // namespace serac
