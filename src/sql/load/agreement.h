#pragma once

#include <map>
#include <span>
#include <string>

#include "catalog/table_state.h"
#include "serac/load.h"

// Options are never ignored: those that cannot take effect must be true already.

namespace serac::sql {

/// Throws unless the table has the partitioning, sort order and properties that the options give.
void check_agrees(const TableState& table, const LoadOptions& options);

/// LoadOptions::types, by folded name.
using GivenTypes = std::map<std::string, Type, std::less<>>;
GivenTypes parse_types(const Properties& types);

/// Throws unless each of the types is that of a column.
void check_types(std::span<const Field> fields, const GivenTypes& types);

}  // namespace serac::sql
