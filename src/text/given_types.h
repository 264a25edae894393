#pragma once

#include <map>
#include <span>
#include <string>

#include "serac/properties.h"
#include "serac/schema.h"

// Options are never ignored: those that cannot take effect must be true already.

namespace serac::text {

/// LoadOptions::types, by folded name.
using GivenTypes = std::map<std::string, Type, std::less<>>;
GivenTypes parse_types(const Properties& types);

/// Throws unless each of the types is that of a column.
void check_types(std::span<const Field> fields, const GivenTypes& types);

}  // namespace serac::text
