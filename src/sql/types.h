#pragma once

#include <duckdb/common/types.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spec/value.h"

// Between Iceberg's types and values and DuckDB's.

namespace serac::sql {

/// Fixed is BLOB. For the spatial types, see sql/spatial.h.
duckdb::LogicalType to_duckdb(const Type& type);

/// The fields' names. DuckDB ignores letter case, so one that repeats another gets a suffix: "_1".
duckdb::vector<std::string> duckdb_names(std::span<const Field> fields);

/// Throws where two fields, at any depth, differ only in letter case.
void refuse_names_alike(std::span<const Field> fields);

/// The narrowest type that holds every value, but HUGEINT and UHUGEINT become decimal(38,0).
/// Throws, naming the column, where there is none. Nested fields get no ids.
Type to_iceberg(const duckdb::LogicalType& type, std::string_view column);
Schema to_iceberg(std::span<const std::string> names, std::span<const duckdb::LogicalType> types);

/// Of a primitive type.
duckdb::Value to_duckdb(const Type& type, const Value& value);
/// Nothing unless the value is of the primitive type that to_duckdb() gives.
std::optional<Value> to_iceberg(const Type& type, const duckdb::Value& value);

}  // namespace serac::sql
