#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/engine.h"

namespace serac::sql {

/// The keywords and names that start with the text's last word, which follows its last dot, space
/// or other symbol. Sorted.
std::vector<std::string> complete(Engine& engine, std::string_view sql);

}  // namespace serac::sql
