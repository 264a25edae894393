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

/// Whether Serac adds it to a table's columns, as it does _file and _change_type.
bool is_added_column(const Field& field);

/// The fields' names. DuckDB ignores letter case, so all that differ only in that end in their ids,
/// which no change of the schema moves: "a_1", "A_2". An added column gives way, and ends in "_1".
duckdb::vector<std::string> duckdb_names(std::span<const Field> fields);

/// Throws, saying what to write instead, if several of `own` are `name` in some letter case.
/// `given` are the names that they go by.
void refuse_bare_name(std::string_view name, std::span<const std::string> own,
                      std::span<const std::string> given);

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
