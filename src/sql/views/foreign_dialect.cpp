#include "sql/views/foreign_dialect.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>

#include "base/lexer.h"
#include "base/text.h"
#include "base/wording.h"
#include "sql/views/query_walk.h"

namespace serac::sql {
namespace {

using duckdb::ExpressionClass;

bool is_sparks(const ViewSql& sql) { return equals_ignoring_case(sql.dialect, "spark"); }

bool is_same_function(std::string_view name, const ViewSql& sql) {
  static constexpr auto kSame = std::to_array<std::string_view>(
      {"+",     "-",      "*",          "%",    "||",    "~~",     "!~~",   "abs", "avg",
       "ceil",  "count",  "count_star", "day",  "floor", "length", "lower", "max", "min",
       "month", "nullif", "replace",    "sqrt", "sum",   "upper",  "year"});
  // Others divide integers without a fraction.
  return std::ranges::contains(kSame, name) || (name == "/" && is_sparks(sql));
}

/// Nothing unless it is a number.
std::optional<double> constant_of(const duckdb::ParsedExpression& value) {
  if (value.GetExpressionClass() != ExpressionClass::CONSTANT) return std::nullopt;
  const duckdb::Value& constant = value.Cast<duckdb::ConstantExpression>().value;
  return constant.type().IsNumeric() ? std::optional(constant.GetValue<double>()) : std::nullopt;
}

/// That gives infinity or NaN here, and NULL or an error elsewhere.
bool may_divide_by_zero(const duckdb::FunctionExpression& call) {
  if (call.function_name != "/" && call.function_name != "%") return false;
  const duckdb::ParsedExpression& divisor = *call.children.back();
  if (divisor.GetExpressionClass() != ExpressionClass::FUNCTION) {
    return constant_of(divisor).value_or(0) == 0;
  }
  const auto& guard = divisor.Cast<duckdb::FunctionExpression>();
  return guard.function_name != "nullif" || guard.children.size() != 2 ||
         constant_of(*guard.children[1]) != 0;
}

bool is_same_expression(const duckdb::ParsedExpression& value, const ViewSql& sql) {
  switch (value.GetExpressionClass()) {
    case ExpressionClass::FUNCTION: {
      const auto& call = value.Cast<duckdb::FunctionExpression>();
      return is_same_function(to_lower(call.function_name), sql) && !may_divide_by_zero(call);
    }
    case ExpressionClass::CAST: {
      std::string type = to_lower(value.Cast<duckdb::CastExpression>().cast_type.ToString());
      std::erase(type, '"');
      return type == "boolean" || type == "date" || type == "double";
    }
    case ExpressionClass::WINDOW:
    case ExpressionClass::LAMBDA:
    case ExpressionClass::COLLATE: return false;
    default: return true;
  }
}

}  // namespace

std::string with_standard_quotes(const ViewSql& sql) {
  if (!is_sparks(sql)) return sql.text;
  std::string text;
  size_t copied = 0;
  for (const Token& token : tokenize(sql.text)) {
    if (token.kind != Token::Kind::QuotedName || sql.text[token.begin] != '"') continue;
    text += sql.text.substr(copied, token.begin - copied) + sql_string(token.text);
    copied = token.end;
  }
  return text + sql.text.substr(copied);
}

std::optional<std::string> find_doubt(const ViewSql& sql, duckdb::QueryNode& parsed) {
  if (sql.text.contains('\\')) return "a backslash";
  for (const Token& token : tokenize(sql.text)) {
    // Which rows LIMIT keeps depends on where NULLs sort, and 1L would be 1 AS L.
    if (token.is("[") || token.is("LIMIT")) return token.text;
    const bool is_text = token.kind == Token::Kind::String || token.kind == Token::Kind::QuotedName;
    const std::string_view source = std::string_view(sql.text).substr(token.begin);
    if (token.kind == Token::Kind::Number && token.end < sql.text.size() &&
        std::isalpha(static_cast<unsigned char>(sql.text[token.end])) != 0) {
      return std::string(source.substr(0, token.end - token.begin + 1));
    }
    // Bytes elsewhere, and a string that starts with x here.
    if (to_lower(source.substr(0, 2)) == "x'") return "X'...'";
    // Older Sparks read a doubled quote as two strings.
    if (is_text && is_sparks(sql) && source[0] != '`' && token.text.contains(source[0])) {
      return "a doubled quote";
    }
  }
  std::optional<std::string> doubt;
  walk_query(parsed, {.expression = [&](const duckdb::ParsedExpression& value) {
               if (!doubt && !is_same_expression(value, sql)) doubt = value.ToString();
             }});
  return doubt;
}

}  // namespace serac::sql
