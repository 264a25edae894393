#include "sql/syntax/insert_clause.h"

#include "base/lexer.h"
#include "base/text.h"
#include "sql/syntax/clauses.h"

namespace serac::sql {
namespace {

bool skip_to_insert(Tokens& tokens) {
  while (!tokens.at_end()) {
    if (!tokens.next().is("INSERT")) continue;
    if (tokens.peek().is("INTO")) return true;
    // In "SELECT insert overwrite FROM t", they are a column and its alias.
    const Token& name = tokens.peek(1);
    if (tokens.peek().is("OVERWRITE") && is_name(name) && !name.is("FROM")) return true;
  }
  return false;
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
      if (tokens.accept("=")) column.value = balanced_text(tokens, "a value", ",");
    } while (tokens.accept(","));
    tokens.expect(")");
    sql.replace(opening.begin, tokens.source_since(opening).size(), " ");
  }
  if (!clause.overwrites && clause.partition.empty()) return std::nullopt;
  sql.replace(verb.begin, verb.end - verb.begin, "INTO");
  return clause;
}

}  // namespace serac::sql
