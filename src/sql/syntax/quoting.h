#pragma once

#include <string>
#include <string_view>

namespace serac::sql {

inline std::string in_quotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

inline std::string sql_name(std::string_view name) { return in_quotes(name, '"'); }
inline std::string sql_string(std::string_view text) { return in_quotes(text, '\''); }

}  // namespace serac::sql
