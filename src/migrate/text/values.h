#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spec/value.h"

namespace serac::hive {

/// A primitive as Hive spells it in a line or a folder's name. Empty text is NULL but for strings
/// and binary. Throws where Hive would give NULL or round.
Value value_of_text(const Type& type, std::string_view text);

/// Nothing unless all of the text is base64.
std::optional<std::string> from_strict_base64(std::string_view text);

}  // namespace serac::hive
