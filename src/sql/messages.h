#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>

namespace serac::sql {

/// "1 row", "2 rows"
inline std::string counted(int64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace serac::sql
