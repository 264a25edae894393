#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catalog/table_state.h"

namespace serac {

/// Throws unless the table has the partitioning, sort order and properties that were given for a
/// new one. Messages name the program's flags.
void check_agrees(const TableState& table, const std::optional<std::string>& partition_by,
                  std::string_view sort_by, const Properties& given);

}  // namespace serac
