#include "sql/syntax/prepared_merge.h"

#include <string_view>

#include "base/lexer.h"
#include "base/text.h"

namespace serac::sql {

std::optional<std::string> take_prepared_merge(std::string& sql) {
  constexpr std::string_view kPrepare = "PREPARE";
  if (!equals_ignoring_case(std::string_view(sql).substr(0, kPrepare.size()), kPrepare)) {
    return std::nullopt;
  }
  Tokens tokens(sql);
  if (!tokens.accept(kPrepare) || !tokens.peek(1).is("AS")) return std::nullopt;
  std::string name = tokens.name();
  tokens.expect("AS");
  const size_t begin = tokens.peek().begin;
  while (!tokens.accept("MERGE INTO")) {
    if (tokens.at_end()) return std::nullopt;
    tokens.next();
  }
  sql.erase(0, begin);
  return name;
}

}  // namespace serac::sql
