#include "sql/syntax/dialect.h"

#include <algorithm>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/wording.h"
#include "sql/syntax/clauses.h"

namespace serac::sql {
namespace {

using Kind = Token::Kind;

bool is_any(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

bool ends_from_clause(const Token& token) {
  return is_any(
      token, {"SELECT", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "OFFSET",
              "FETCH", "UNION", "EXCEPT", "INTERSECT", "VALUES", "SET", "RETURNING"});
}

/// Whether a word after a table is a keyword, and not the table's alias.
bool continues_query(const Token& token) {
  return ends_from_clause(token) ||
         is_any(token, {"JOIN",  "INNER",      "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL",
                        "ASOF",  "POSITIONAL", "SEMI", "ANTI",  "ON",   "USING", "TABLESAMPLE",
                        "PIVOT", "UNPIVOT",    "FOR",  "TO",    "WHEN", "WITH"});
}

class Rewriter {
 public:
  Rewriter(const StatementText& statement, const FitName& fit_name)
      : text_(statement.text), tokens_(statement.tokens), fit_name_(fit_name) {}

  std::string rewrite() {
    while (at(position_).kind != Kind::End) step();
    copy_up_to(text_.size());
    return std::move(out_);
  }

 private:
  /// What one pair of brackets holds.
  struct Level {
    /// Of a function such as extract(year FROM ts).
    bool from_is_argument = false;
    bool in_from_clause = false;
    bool has_update = false;
    bool in_set_list = false;
    /// The columns of MERGE's INSERT.
    bool is_column_list = false;
  };

  const Token& at(size_t index) const { return tokens_[std::min(index, tokens_.size() - 1)]; }
  const Token& before(size_t distance) const {
    return position_ >= distance ? tokens_[position_ - distance] : tokens_.back();
  }

  void copy_up_to(size_t offset) {
    out_ += text_.substr(copied_, offset - copied_);
    copied_ = offset;
  }

  /// Replaces the tokens from the current one up to `end`.
  void replace(size_t end, std::string_view text) {
    copy_up_to(at(position_).begin);
    out_ += text;
    copied_ = at(end - 1).end;
    position_ = end;
  }

  bool in_backticks(const Token& token) const {
    return token.kind == Kind::QuotedName && text_[token.begin] == '`';
  }

  std::string respelled(size_t begin, size_t end) const {
    std::string text;
    for (size_t i = begin; i < end; ++i) {
      const Token& token = at(i);
      if (i > begin && at(i - 1).end < token.begin) text += ' ';
      text += in_backticks(token) ? sql_name(token.text)
                                  : std::string(text_.substr(token.begin, token.end - token.begin));
    }
    return text;
  }

  void step() {
    const Token& token = at(position_);
    const bool table_expected = std::exchange(table_expected_, false);
    if (table_expected) last_table_ = position_;
    if (token.is("<=") && at(position_ + 1).is(">") && token.end == at(position_ + 1).begin) {
      return replace(position_ + 2, " IS NOT DISTINCT FROM ");
    }
    if (token.kind == Kind::Symbol) {
      follow_symbol(token, table_expected);
    } else if (table_expected && is_name(token) && at(position_ + 1).is(":")) {
      table_expected_ = true;  // after "alias:"
      return replace(position_ + 2, respelled(position_, position_ + 2));
    } else if (table_expected && rewrite_table_name()) {
      return;
    } else if (rewrite_assigned_name() || rewrite_star()) {
      return;
    } else if (in_backticks(token)) {
      return replace(position_ + 1, sql_name(token.text));
    } else if (token.kind == Kind::Word && !before(1).is(".")) {
      if (rewrite_time_travel()) return;
      follow_keyword(token);
      if (token.is("TABLE") && is_any(before(1), {"INTO", "OVERWRITE"}))
        return replace(position_ + 1, "");
    }
    ++position_;
  }

  void follow_symbol(const Token& token, bool table_expected) {
    if (is_any(token, {"(", "[", "{"})) {
      table_expected_ = table_expected && token.is("(");
      levels_.push_back(
          {.from_is_argument = is_any(before(1), {"extract", "substring", "trim", "overlay"}),
           .in_from_clause = table_expected_,
           .is_column_list = before(1).is("INSERT") && before(2).is("THEN")});
    } else if (is_any(token, {")", "]", "}"})) {
      if (levels_.size() > 1) levels_.pop_back();
    } else if (token.is(",")) {
      table_expected_ = levels_.back().in_from_clause;
    }
  }

  void follow_keyword(const Token& token) {
    if (before(1).is("AS") && is_any(at(position_ + 1), {",", "FROM"})) return;  // an alias
    Level& level = levels_.back();
    if (token.is("UPDATE")) level.has_update = true;
    if (token.is("SET")) level.in_set_list = level.has_update;
    if (is_any(token, {"WHERE", "RETURNING"})) level.in_set_list = false;
    if (token.is("WHEN") && levels_.size() == 1) check_merge_clause();
    if (token.is("FROM")) {
      const bool compares = before(1).is("DISTINCT") && is_any(before(2), {"IS", "NOT"});
      if (!compares && !level.from_is_argument) level.in_from_clause = table_expected_ = true;
    } else if (ends_from_clause(token)) {
      level.in_from_clause = false;
    } else if (is_any(token, {"INTO", "TABLE"}) ||
               (token.is("OVERWRITE") && before(1).is("INSERT"))) {
      table_expected_ = true;
    } else if (token.is("JOIN") || (token.is("USING") && is_name(at(position_ + 1)) &&
                                    !at(position_ + 1).is("SAMPLE") &&
                                    (at(position_ + 2).is(".") || last_table_is_changed()))) {
      level.in_from_clause = table_expected_ = true;
    } else if (is_any(token, {"DESCRIBE", "DESC", "SHOW", "SUMMARIZE", "PIVOT", "UNPIVOT", "COPY",
                              "UPDATE", "TRUNCATE"})) {
      table_expected_ = position_ == 0 || is_any(before(1), {"(", ")", "AS", "EXPLAIN", "ANALYZE"});
      if (at(position_ + 1).is("(") && position_ > 0) table_expected_ = false;
      if (table_expected_ && !token.is("DESC")) level.in_from_clause = false;
    }
  }

  /// The parts of the name that starts here. Empty unless there are several.
  std::vector<std::string> qualified_name() const {
    std::vector<std::string> parts;
    for (size_t index = position_; is_name(at(index)); index += 2) {
      parts.push_back(at(index).text);
      if (at(index + 1).is(".")) continue;
      if (parts.size() > 1) return parts;
      break;
    }
    return {};
  }

  size_t end_of(const std::vector<std::string>& parts) const {
    return position_ + 2 * parts.size() - 1;
  }

  bool rewrite_assigned_name() {
    const Level& level = levels_.back();
    const bool is_set =
        level.in_set_list && !level.in_from_clause && is_any(before(1), {"SET", ","});
    if (!is_set && !(level.is_column_list && is_any(before(1), {"(", ","}))) return false;
    const std::vector<std::string> parts = qualified_name();
    if (parts.empty()) return false;
    replace(end_of(parts), sql_name(join(parts, {&kPathSeparator, 1})));
    return true;
  }

  bool rewrite_star() {
    if (!before(1).is("THEN")) return false;
    const bool updates = at(position_).is("UPDATE") && at(position_ + 1).is("SET");
    const size_t star = position_ + (updates ? 2 : 1);
    if (!(updates || at(position_).is("INSERT")) || !at(star).is("*")) return false;
    replace(star + 1, updates ? "UPDATE BY NAME " : "INSERT BY NAME ");
    return true;
  }

  /// DuckDB would move a clause that has no condition behind the others of its kind.
  void check_merge_clause() {
    size_t end = position_ + (at(position_ + 1).is("NOT") ? 2 : 1);
    if (!at(end++).is("MATCHED")) return;
    std::string kind = end == position_ + 2 ? "MATCHED" : "NOT MATCHED";
    if (at(end).is("BY")) {
      if (at(end + 1).is("SOURCE")) kind += " BY SOURCE";
      end += 2;
    }
    if (std::ranges::contains(complete_merge_clauses_, kind)) {
      fail(ErrorKind::Invalid, "only the last WHEN {} clause may have no condition", kind);
    }
    const bool is_action = is_any(at(end + 1), {"UPDATE", "DELETE", "INSERT", "DO", "ERROR"});
    if (at(end).is("THEN") && is_action) complete_merge_clauses_.push_back(kind);
  }

  bool rewrite_table_name() {
    const std::vector<std::string> parts = qualified_name();
    if (parts.empty()) return false;
    std::vector<std::string> fitted = fit_name_(parts);
    // "default" is a common namespace, and a word that DuckDB reserves.
    if (fitted == parts && !at(position_).is("default")) return false;
    for (std::string& part : fitted) part = sql_name(part);
    replace(end_of(parts), join(fitted, "."));
    return true;
  }

  size_t skip_parentheses(size_t index) const {
    if (!at(index).is("(")) return index;
    int depth = 0;
    do {
      depth += at(index).is("(") ? 1 : at(index).is(")") ? -1 : 0;
    } while (at(++index).kind != Kind::End && depth > 0);
    return index;
  }

  size_t skip_operand(size_t index) const {
    while (is_any(at(index), {"-", "+"})) ++index;
    const Token& first = at(index);
    if (first.is("(")) return skip_parentheses(index);
    if (first.kind == Kind::String || first.kind == Kind::Number) return index + 1;
    if (!is_name(first) || continues_query(first)) {
      fail(ErrorKind::Invalid, "expected a snapshot id, a ref or a timestamp after AS OF");
    }
    if (first.is("INTERVAL")) {
      index = at(index + 1).is("(") ? skip_parentheses(index + 1) : index + 2;
      std::string unit = at(index).kind == Kind::Word ? to_lower(at(index).text) : "";
      if (unit.ends_with('s')) unit.pop_back();
      const bool has_unit = unit.ends_with("second") || unit == "minute" || unit == "hour" ||
                            unit == "day" || unit == "week" || unit == "month" || unit == "year";
      return has_unit ? index + 1 : index;
    }
    if (at(index + 2).is("TIME") && at(index + 3).is("ZONE")) index += 3;
    return at(index + 1).kind == Kind::String ? index + 2 : skip_parentheses(index + 1);
  }

  size_t skip_expression(size_t index) const {
    for (index = skip_operand(index);;) {
      if (is_any(at(index), {"+", "-", "*", "/", "::"})) {
        index = skip_operand(index + 1);
      } else if (at(index).is("|") && at(index + 1).is("|")) {
        index = skip_operand(index + 2);
      } else if (at(index).is("AT") && at(index + 1).is("TIME") && at(index + 2).is("ZONE")) {
        index = skip_operand(index + 3);
      } else {
        return index;
      }
    }
  }

  size_t skip_alias(size_t index) const {
    if (at(index).is("AS")) return skip_parentheses(index + 2);
    if (is_name(at(index)) && !continues_query(at(index))) return skip_parentheses(index + 1);
    return index;
  }

  /// Whether the latest table is one that an earlier WITH has defined.
  bool last_table_is_subquery() const {
    if (at(last_table_ + 1).is(".")) return false;
    for (size_t name = 1; name < last_table_; ++name) {
      if (!is_any(at(name - 1), {"WITH", "RECURSIVE", ","}) || !is_name(at(name)) ||
          !equals_ignoring_case(at(name).text, at(last_table_).text)) {
        continue;
      }
      size_t body = skip_parentheses(name + 1);
      if (!at(body++).is("AS")) continue;
      while (is_any(at(body), {"NOT", "MATERIALIZED"})) ++body;
      if (at(body).is("(") && skip_parentheses(body) < last_table_) return true;
    }
    return false;
  }

  bool last_table_is_changed() const {
    if (last_table_ == 0) return false;
    const size_t verb = last_table_ - (last_table_ > 1 && at(last_table_ - 1).is("TABLE") ? 2 : 1);
    return is_any(at(verb), {"INTO", "OVERWRITE", "UPDATE", "TRUNCATE"}) ||
           (verb > 0 && at(verb - 1).is("DELETE"));
  }

  bool rewrite_time_travel() {
    const size_t unit = at(position_).is("FOR") ? position_ + 1 : position_;
    if (!at(unit + 1).is("AS") || !at(unit + 2).is("OF") || !is_name(before(1))) return false;
    const bool by_version = is_any(at(unit), {"VERSION", "SYSTEM_VERSION"});
    if (!by_version && !is_any(at(unit), {"TIMESTAMP", "SYSTEM_TIME"})) return false;
    if (last_table_is_changed()) {
      fail(ErrorKind::Invalid, "AS OF can only be read: write to the table or to a branch");
    }
    if (!levels_.back().in_from_clause) return false;
    // DuckDB would ignore the clause, and give today's rows.
    if (last_table_is_subquery()) {
      fail(ErrorKind::Invalid, "{} is a subquery of WITH: put AS OF after the table that it reads",
           at(last_table_).text);
    }
    const size_t begin = unit + 3;
    const size_t end = skip_expression(begin);
    const bool is_bare_ref = by_version && end == begin + 1 && is_name(at(begin));
    const size_t alias_end = skip_alias(end);
    replace(alias_end,
            std::format("{} AT ({} => {})", respelled(end, alias_end),
                        by_version ? "VERSION" : "TIMESTAMP",
                        is_bare_ref ? sql_string(at(begin).text) : respelled(begin, end)));
    return true;
  }

  std::string_view text_;
  std::span<const Token> tokens_;
  const FitName& fit_name_;
  std::string out_;
  size_t copied_ = 0;
  size_t position_ = 0;
  /// The first token of the latest table.
  size_t last_table_ = 0;
  std::vector<Level> levels_{Level{}};
  bool table_expected_ = false;
  std::vector<std::string> complete_merge_clauses_;
};

/// DuckDB nests an expression for each part, after it has checked the depth of expressions.
void refuse_long_names(std::span<const Token> tokens) {
  constexpr size_t kMaxParts = 1000;
  size_t parts = 1;
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (!tokens[i].is(".")) {
      if (!tokens[i - 1].is(".")) parts = 1;
    } else if (++parts > kMaxParts) {
      fail(ErrorKind::Invalid, "a name has more than {} parts", kMaxParts);
    }
  }
}

}  // namespace

std::string to_duckdb_dialect(const StatementText& statement, const FitName& fit_name) {
  refuse_long_names(statement.tokens);
  return Rewriter(statement, fit_name).rewrite();
}

}  // namespace serac::sql
