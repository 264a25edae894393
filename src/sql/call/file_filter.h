#pragma once

#include <string_view>

#include "expr/expression.h"
#include "sql/engine.h"

namespace serac::sql {

/// What a procedure's `where` says of the table's files: at least the rows that pass it. Throws
/// for a condition that rules no file out. As in Spark, a string may be in double quotes.
Expr file_filter(Engine& engine, const TableState& table, std::string_view condition);

}  // namespace serac::sql
