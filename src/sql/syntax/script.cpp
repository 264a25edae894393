#include "sql/syntax/script.h"

#include <utility>

namespace serac::sql {

std::vector<StatementText> split_script(std::string_view script) {
  std::vector<StatementText> statements;
  std::vector<Token> tokens;
  size_t begin = 0;
  for (Token& token : tokenize(script)) {
    if (token.kind != Token::Kind::End && !token.is(";")) {
      if (tokens.empty()) begin = token.begin;
      token.begin -= begin;
      token.end -= begin;
      tokens.push_back(std::move(token));
    } else if (!tokens.empty()) {
      const size_t length = tokens.back().end;
      tokens.push_back({.kind = Token::Kind::End, .begin = length, .end = length});
      statements.push_back({script.substr(begin, length), std::exchange(tokens, {})});
    }
  }
  return statements;
}

}  // namespace serac::sql
