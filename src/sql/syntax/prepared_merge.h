#pragma once

#include <optional>
#include <string>

namespace serac::sql {

/// DuckDB's grammar cannot prepare a MERGE. If the statement does that, this takes
/// "PREPARE name AS" off it, and returns the name.
std::optional<std::string> take_prepared_merge(std::string& sql);

}  // namespace serac::sql
