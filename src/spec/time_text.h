#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "serac/schema.h"

// ISO 8601 for dates, times and timestamps, as numbers of their type's unit.

namespace serac {

/// Nothing where the type cannot hold exactly what the text says.
std::optional<int64_t> parse_temporal(TypeId type, std::string_view text);
std::string format_temporal(TypeId type, int64_t value);

/// Milliseconds since 1970 as a time in UTC, for a message.
std::string format_ms(int64_t timestamp_ms);

}  // namespace serac
