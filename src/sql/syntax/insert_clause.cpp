#include "sql/syntax/insert_clause.h"

#include "base/lexer.h"
#include "base/text.h"

namespace serac::sql {
namespace {

bool skip_to_insert(Tokens& tokens) {
  while (!tokens.at_end()) {
    if (!tokens.next().is("INSERT")) continue;
    if (tokens.peek().is("INTO")) return true;
    // In "SELECT insert overwrite FROM t", they are a column and its alias.
    const Token& name = tokens.peek(1);
    const bool is_name = name.kind == Token::Kind::Word || name.kind == Token::Kind::QuotedName;
    if (tokens.peek().is("OVERWRITE") && is_name && !name.is("FROM")) return true;
  }
  return false;
}

std::string expression_text(Tokens& tokens) {
  const Token first = tokens.peek();
  if (first.is(",") || first.is(")")) tokens.fail_expecting("a value");
  for (int depth = 0; depth > 0 || !(tokens.peek().is(",") || tokens.peek().is(")"));) {
    if (tokens.at_end()) tokens.fail_expecting(")");
    const Token& token = tokens.next();
    if (token.is("(") || token.is("[") || token.is("{")) ++depth;
    if (token.is(")") || token.is("]") || token.is("}")) --depth;
  }
  return std::string(tokens.source_since(first));
}

}  // namespace

std::optional<InsertClause> take_insert_clause(std::string& sql) {
  // Spares a long list of values a second pass of the lexer.
  const std::string lower = to_lower(sql);
  if (!lower.contains("overwrite") && !lower.contains("partition")) return std::nullopt;
  Tokens tokens(sql);
  if (!skip_to_insert(tokens)) return std::nullopt;
  const Token verb = tokens.next();
  InsertClause clause{.overwrites = verb.is("OVERWRITE")};
  tokens.dotted_name();
  const Token opening = tokens.peek();
  if (tokens.accept("PARTITION (")) {
    do {
      InsertClause::Column& column = clause.partition.emplace_back(tokens.name());
      if (tokens.accept("=")) column.value = expression_text(tokens);
    } while (tokens.accept(","));
    tokens.expect(")");
    sql.replace(opening.begin, tokens.source_since(opening).size(), " ");
  }
  if (!clause.overwrites && clause.partition.empty()) return std::nullopt;
  sql.replace(verb.begin, verb.end - verb.begin, "INTO");
  return clause;
}

}  // namespace serac::sql
