#pragma once

#include <span>
#include <string>
#include <vector>

#include "serac/alteration.h"

// Growing a table to fit the files that come into it.

namespace serac {

/// The additions and widenings that make `merged` of a table's columns. In each struct of `merged`,
/// new fields follow the table's.
std::vector<Alteration> growth_of(std::span<const Field> columns, std::span<const Field> merged);

/// Of one that growth_of() gave.
std::string growth_notice(const Alteration& change);

}  // namespace serac
