#include "sql/call/execute.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/wording.h"
#include "maintain/rewrite_settings.h"
#include "sql/lookup.h"

namespace serac::sql {
namespace {

/// Literals by name. Each that is known is taken out.
class NamedValues {
 public:
  explicit NamedValues(Tokens& tokens) {
    if (!tokens.accept("(")) return;
    while (!tokens.accept(")")) {
      if (!values_.empty()) tokens.expect(",");
      const std::string name = to_lower(tokens.name());
      tokens.expect("=>");
      if (tokens.at_end() || tokens.peek().kind == Token::Kind::Symbol)
        tokens.fail_expecting("a value");
      add_property(values_, name, tokens.next().text);
    }
  }

  Properties take(const std::string& name) {
    known_.push_back(name);
    Properties taken;
    taken.insert(values_.extract(name));
    return taken;
  }

  void check_all_are_taken(std::string_view procedure) const {
    if (values_.empty()) return;
    fail(ErrorKind::Invalid, "{} has no parameter '{}': it takes {}", procedure,
         values_.begin()->first, known_.empty() ? "none" : join(known_, ", "));
  }

 private:
  Properties values_;
  std::vector<std::string> known_;
};

/// As in Trino, the default is seven days.
std::string older_than(const Runtime& runtime, NamedValues& values) {
  constexpr std::array<std::pair<std::string_view, double>, 5> kUnits{
      {{"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {"d", 864e5}}};
  const Properties given = values.take("retention_threshold");
  const std::string_view text = given.empty() ? std::string_view("7d") : given.begin()->second;
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = parse_double(text.substr(0, digits));
  const auto* unit = std::ranges::find_if(
      kUnits, [&](const auto& known) { return known.first == trim(text.substr(digits)); });
  if (!number || unit == kUnits.end()) {
    fail(ErrorKind::Invalid,
         "retention_threshold must be a duration such as '7d' or '12h', not '{}'", text);
  }
  const auto age = static_cast<int64_t>(std::min(*number * unit->second, 1e14));
  return std::format(", older_than => make_timestamptz({})", (runtime.now_ms() - age) * 1000);
}

/// Trino joins any two files under the threshold, and rewrites any that has deletes.
std::string optimize_options(const TableMetadata& metadata, NamedValues& values) {
  constexpr int64_t kDefaultThreshold = 100 << 20;
  const int64_t threshold =
      size_property(values.take("file_size_threshold"), "file_size_threshold", kDefaultThreshold);
  const int64_t target = RewriteSettings({}, metadata, FileContent::Data).target_bytes;
  return std::format(
      ", options => map('min-file-size-bytes', '{}', 'min-input-files', '2', "
      "'delete-file-threshold', '1')",
      std::min(threshold, target - 1));
}

std::string expiry_arguments(const Runtime& runtime, NamedValues& values) {
  std::string arguments = older_than(runtime, values);
  if (const Properties given = values.take("retain_last"); !given.empty()) {
    arguments += std::format(", retain_last => {}", integer_property(given, "retain_last", 1, 1));
  }
  const std::string cleans = "clean_expired_metadata";
  return std::format("{}, {} => {}", arguments, cleans,
                     bool_property(values.take(cleans), cleans, false));
}

}  // namespace

std::optional<std::string> execute_as_call(Engine& engine, const StatementText& statement) {
  if (!statement.tokens[0].is("alter")) return std::nullopt;
  Tokens tokens(statement.text);
  if (!tokens.accept("ALTER TABLE") || !is_name(tokens.peek())) return std::nullopt;
  const Name name = tokens.dotted_name();
  if (!tokens.accept("EXECUTE")) return std::nullopt;
  const TableState table = Lookup(engine).load_table(name);
  const std::string asked = to_lower(tokens.name());
  NamedValues values(tokens);

  std::string procedure = asked;
  std::string arguments;
  if (asked == "optimize") {
    procedure = "rewrite_data_files";
    arguments = optimize_options(*table.metadata, values);
    if (tokens.accept("WHERE")) {
      arguments += ", where => " + sql_string(balanced_text(tokens, "a condition"));
    }
  } else if (asked == "optimize_manifests") {
    procedure = "rewrite_manifests";
  } else if (asked == "expire_snapshots") {
    arguments = expiry_arguments(*table.context.runtime, values);
  } else if (asked == "remove_orphan_files") {
    arguments = older_than(*table.context.runtime, values);
  } else {
    fail(
        ErrorKind::NotFound,
        "EXECUTE has no procedure {}: there are optimize, optimize_manifests, expire_snapshots and "
        "remove_orphan_files",
        asked);
  }
  tokens.expect_end();
  values.check_all_are_taken(asked);
  return std::format("CALL system.{}({}{})", procedure, sql_string(table.id.to_string()),
                     arguments);
}

}  // namespace serac::sql
