#include "sql/syntax/clauses.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace serac::sql {
namespace {

using Kind = Token::Kind;

std::string property_value(Tokens& tokens) {
  const Token& token = tokens.peek();
  if (token.is("true") || token.is("false")) return to_lower(tokens.next().text);
  if (token.kind == Kind::String || token.kind == Kind::QuotedName) return tokens.next().text;
  const std::string sign = tokens.accept("-") ? "-" : "";
  if (tokens.peek().kind != Kind::Number) tokens.fail_expecting("a value in single quotes");
  return sign + tokens.next().text;
}

}  // namespace

bool is_name(const Token& token) {
  return token.kind == Kind::Word || token.kind == Kind::QuotedName;
}

bool accept_before_name(Tokens& tokens, std::string_view keyword) {
  return is_name(tokens.peek(1)) && tokens.accept(keyword);
}

std::string property_key(Tokens& tokens) {
  return tokens.peek().kind == Kind::String ? tokens.string() : join(tokens.dotted_name(), ".");
}

void add_property(Properties& properties, const std::string& key, std::string value) {
  if (!properties.emplace(key, std::move(value)).second) {
    fail(ErrorKind::Invalid, "the property '{}' is given twice", key);
  }
}

void property_list(Tokens& tokens, Properties& properties) {
  tokens.expect("(");
  do {
    const std::string key = property_key(tokens);
    tokens.accept("=");
    add_property(properties, key, property_value(tokens));
  } while (tokens.accept(","));
  tokens.expect(")");
}

std::vector<std::string> property_keys(Tokens& tokens) {
  std::vector<std::string> keys;
  tokens.expect("(");
  do {
    keys.push_back(property_key(tokens));
  } while (tokens.accept(","));
  tokens.expect(")");
  return keys;
}

std::string remaining_query(Tokens& tokens, std::string_view text) {
  if (tokens.at_end()) tokens.fail_expecting("a query");
  std::string query(text.substr(tokens.peek().begin));
  while (!tokens.at_end()) tokens.next();
  return query;
}

std::string balanced_text(Tokens& tokens, std::string_view what, std::string_view stop) {
  const auto is_over = [&] { return tokens.peek().is(")") || tokens.peek().is(stop); };
  if (tokens.at_end() || is_over()) tokens.fail_expecting(what);
  const Token& first = tokens.peek();
  for (int depth = 0; !tokens.at_end() && (depth > 0 || !is_over());) {
    const Token& token = tokens.next();
    if (token.is("(") || token.is("[") || token.is("{")) ++depth;
    if (token.is(")") || token.is("]") || token.is("}")) --depth;
  }
  return std::string(tokens.source_since(first));
}

void refuse_constraint(const Tokens& tokens) {
  const Token& token = tokens.peek();
  const bool opens = tokens.peek(1).is("(");
  if (((token.is("PRIMARY") || token.is("FOREIGN")) && tokens.peek(1).is("KEY")) ||
      ((token.is("UNIQUE") || token.is("CHECK")) && (opens || !is_name(tokens.peek(1))))) {
    fail(ErrorKind::Unsupported,
         "Iceberg tables have no constraints other than NOT NULL; for a primary key, run ALTER "
         "TABLE ... SET IDENTIFIER FIELDS and set serac.primary-key.enforced");
  }
}

}  // namespace serac::sql
