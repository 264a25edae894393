#include "sql/settings.h"

#include <span>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

namespace serac::sql {
namespace {

constexpr std::string_view kOverwriteModeKey = "spark.sql.sources.partitionOverwriteMode";

bool is_sparks(std::string_view key) { return to_lower(key).starts_with("spark."); }

/// What quotes hold, or else the text as it stands: Spark takes audit-1 without them.
std::string text_of(const StatementText& statement, std::span<const Token> tokens) {
  if (tokens.empty()) return {};
  if (tokens.size() == 1 && tokens[0].kind != Token::Kind::Number) return tokens[0].text;
  return std::string(statement.text.substr(tokens[0].begin, tokens.back().end - tokens[0].begin));
}

/// An empty value resets it.
void assign(SparkSettings& settings, std::string_view key, const std::string& value) {
  if (equals_ignoring_case(key, kWapIdKey)) {
    settings.wap_id = value;
  } else if (equals_ignoring_case(key, kWapBranchKey)) {
    settings.wap_branch = value;
  } else if (equals_ignoring_case(key, kOverwriteModeKey)) {
    const std::string mode = to_lower(value);
    if (!mode.empty() && mode != "static" && mode != "dynamic") {
      fail(ErrorKind::Invalid, "{} is static or dynamic, not '{}'", kOverwriteModeKey, value);
    }
    settings.overwrites_dynamically = mode == "dynamic";
  } else {
    fail(ErrorKind::Unsupported, "there is no setting {}: of Spark's, there are {}, {} and {}", key,
         kWapIdKey, kWapBranchKey, kOverwriteModeKey);
  }
}

}  // namespace

SparkSettings spark_settings_of(const Properties& conf) {
  SparkSettings settings;
  for (const auto& [key, value] : conf) {
    if (is_sparks(key)) assign(settings, key, value);
  }
  return settings;
}

bool apply_spark_setting(SparkSettings& settings, const StatementText& statement) {
  const std::span tokens = std::span(statement.tokens).first(statement.tokens.size() - 1);
  const bool resets = tokens[0].is("RESET");
  if (!resets && !tokens[0].is("SET")) return false;
  size_t end = 1;
  while (end < tokens.size() && !tokens[end].is("=") && !tokens[end].is("TO")) ++end;
  const std::string key = text_of(statement, tokens.subspan(1, end - 1));
  if (!is_sparks(key)) return false;

  if (!is_valid_utf8(statement.text)) fail(ErrorKind::Invalid, "the statement is not valid UTF-8");
  if (tokens.back().kind == Token::Kind::Unfinished) {
    fail(ErrorKind::Invalid, "a quote or comment is never closed");
  }
  if (resets && end < tokens.size()) fail(ErrorKind::Invalid, "RESET takes no value");
  const std::string value = end < tokens.size() ? text_of(statement, tokens.subspan(end + 1)) : "";
  if (!resets && value.empty()) {
    fail(ErrorKind::Invalid, "expected SET {0} = value, or RESET {0}", key);
  }
  assign(settings, key, value);
  return true;
}

}  // namespace serac::sql
