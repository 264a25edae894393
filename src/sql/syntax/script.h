#pragma once

#include <string_view>
#include <vector>

#include "base/lexer.h"

namespace serac::sql {

/// One statement of a script, without its semicolon.
struct StatementText {
  std::string_view text;
  /// Placed relative to `text`. At least one, and then End.
  std::vector<Token> tokens;
};

/// Splits at semicolons, and drops empty statements. The result points into `script`.
std::vector<StatementText> split_script(std::string_view script);

}  // namespace serac::sql
