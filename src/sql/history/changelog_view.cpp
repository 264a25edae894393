#include "sql/history/changelog_view.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/wording.h"
#include "sql/lookup.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

void check_are_known(const Properties& options) {
  const std::array<std::string, 4> known{"start-snapshot-id", "end-snapshot-id", "start-timestamp",
                                         "end-timestamp"};
  for (const std::string& key : options | std::views::keys) {
    if (std::ranges::contains(known, key)) continue;
    fail(ErrorKind::Invalid, "create_changelog_view has no option '{}': it takes {}", key,
         join(known, ", "));
  }
}

std::optional<int64_t> number_option(const Properties& options, const std::string& key) {
  const auto text = find_property(options, key);
  if (!text) return std::nullopt;
  const std::optional<int64_t> number = parse_integer(*text);
  if (!number)
    fail(ErrorKind::Invalid, "the option {} must be a whole number, not '{}'", key, *text);
  return number;
}

/// The start or the end, as an argument of table_changes().
std::string bound_of(const Properties& options, const std::string& side) {
  const std::optional<int64_t> id = number_option(options, side + "-snapshot-id");
  const std::optional<int64_t> ms = number_option(options, side + "-timestamp");
  if (id && ms) {
    fail(ErrorKind::Invalid, "give only one of the options {0}-snapshot-id and {0}-timestamp",
         side);
  }
  if (!ms) return id ? std::to_string(*id) : "NULL";
  // Clients give the largest long for "no end".
  constexpr int64_t kLimitMs = int64_t{1} << 52;
  return std::format("make_timestamptz({})", std::clamp(*ms, -kLimitMs, kLimitMs) * 1000);
}

/// Spark's users put a name that is not a plain word in backticks.
std::string unquoted(const std::string& name) {
  const std::vector<Token> tokens = tokenize(name);
  return tokens.size() == 2 && tokens[0].kind == Token::Kind::QuotedName ? tokens[0].text : name;
}

}  // namespace

ResultRows call_create_changelog_view(Engine& engine, const Arguments& arguments) {
  const TableId id = Lookup(engine).load_table_id(parse_table_name(*arguments.text("table")));
  const Properties options = arguments.map("options");
  check_are_known(options);
  std::vector<std::string> key = arguments.list("identifier_columns");
  const bool pairs = arguments.boolean("compute_updates").value_or(!key.empty());
  if (!pairs) key.clear();
  for (std::string& column : key) column = sql_string(unquoted(column));

  const std::optional<std::string> given = arguments.text("changelog_view");
  const std::string view = given ? unquoted(*given) : id.name + "_changes";
  if (view.empty()) fail(ErrorKind::Invalid, "a changelog view needs a name");
  // In full, so that a later USE does not change its meaning.
  const std::string table = std::format("{}.{}", kDatabaseName, id.to_string());
  engine.query(std::format(
      "CREATE OR REPLACE TEMP VIEW {} AS FROM table_changes({}, {}, {}, pair_updates => {}, "
      "key => [{}], net => {})",
      sql_name(view), sql_string(table), bound_of(options, "start"), bound_of(options, "end"),
      pairs, join(key, ", "), arguments.boolean("net_changes").value_or(false)));
  return {{duckdb::Value(view)}};
}

}  // namespace serac::sql
