#pragma once

#include <cstdint>
#include <string_view>

namespace serac {

/// Whether arrays and objects nest more than `limit` deep. The text need not be valid JSON.
inline bool nests_deeper(std::string_view json, int limit) {
  int64_t depth = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '"') is_quoted = !is_quoted;
    if (is_quoted) {
      i += json[i] == '\\' ? 1 : 0;
    } else if (json[i] == '}' || json[i] == ']') {
      --depth;
    } else if ((json[i] == '{' || json[i] == '[') && ++depth > limit) {
      return true;
    }
  }
  return false;
}

}  // namespace serac
