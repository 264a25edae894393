#pragma once

#include "base/lexer.h"
#include "serac/schema.h"

namespace serac {

/// Reads a type in the spelling of Iceberg (long, list<T>), Spark (bigint, array<T>, struct<a: T>)
/// or DuckDB (varchar, T[], struct(a T)). Nested fields get no ids.
Type parse_type(Tokens& tokens);

/// Reads `name [:] type [NOT NULL] [DEFAULT literal] [COMMENT 'text']`, the last three in any
/// order. DEFAULT sets the write default.
Field parse_field(Tokens& tokens);

}  // namespace serac
