#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>

// Pieces of messages and of SQL.

namespace serac {

/// "1 row", "2 rows"
inline std::string counted(int64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

inline std::string in_quotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

inline std::string sql_name(std::string_view name) { return in_quotes(name, '"'); }
inline std::string sql_string(std::string_view text) { return in_quotes(text, '\''); }

}  // namespace serac
