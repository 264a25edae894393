#pragma once

#include <cstdint>
#include <string_view>

namespace serac {

bool is_valid_utf8(std::string_view text);

/// A loop that vectorises, for sparing most text the full check.
inline bool is_ascii(std::string_view text) {
  uint8_t all = 0;
  for (const char byte : text) all |= static_cast<uint8_t>(byte);
  return all < 0x80;
}

}  // namespace serac
