#include "sql/completions.h"

#include <algorithm>
#include <array>
#include <duckdb/common/types/data_chunk.hpp>
#include <format>
#include <set>

#include "base/text.h"
#include "base/wording.h"
#include "scan/metadata_tables.h"
#include "sql/catalog/warehouse_catalog.h"
#include "sql/lookup.h"

namespace serac::sql {
namespace {

constexpr std::array kIcebergWords{"EXTENDED",    "LOCALLY",        "NAMESPACE",     "NAMESPACES",
                                   "ORDERED",     "PARTITIONED",    "PURGE",         "UNSET",
                                   "SYSTEM_TIME", "SYSTEM_VERSION", "TBLPROPERTIES", "UNORDERED"};

class Completer {
 public:
  Completer(Engine& engine, std::string word)
      : engine_(engine), lookup_(engine), word_(std::move(word)) {}

  void add_under(const Name& qualifier) {
    if (const std::optional<Namespace> space = lookup_.find_namespace(qualifier)) {
      add_namespaces(*space);
      add_tables(*space);
    }
    if (!lookup_.find_table_id(qualifier)) return;
    for (const std::string_view name : metadata_table_names()) add(std::string(name));
  }

  void add_unqualified() {
    add_namespaces({});
    if (const std::optional<Namespace> space = lookup_.current()) add_tables(*space);
    for (const std::string& name : temporary_tables(engine_.context())) add_name(name);
    if (word_.empty()) return;
    for (const char* word : kIcebergWords) add_keyword(word);
    Cursor known = engine_.query(std::format(
        "SELECT upper(keyword_name), true FROM duckdb_keywords() UNION "
        "SELECT function_name, false FROM duckdb_functions() WHERE starts_with(function_name, {})",
        sql_string(to_lower(word_))));
    while (const auto chunk = known.next()) {
      for (size_t row = 0; row < chunk->size(); ++row) {
        const std::string text = chunk->GetValue(0, row).ToString();
        chunk->GetValue(1, row).GetValue<bool>() ? add_keyword(text) : add(text);
      }
    }
  }

  void add_columns(const Name& table) {
    if (!lookup_.find_table_id(table)) return;
    const TableState state = lookup_.load_table(table);
    for (const Field& field : state.metadata->schema().fields) add_name(field.name);
  }

  std::vector<std::string> take() const { return {found_.begin(), found_.end()}; }

 private:
  bool fits(std::string_view text) const {
    return equals_ignoring_case(text.substr(0, word_.size()), word_);
  }
  void add(const std::string& text) {
    if (fits(text)) found_.insert(text);
  }
  void add_name(const std::string& name) { add(quote_name_if_needed(name)); }
  /// In the letter case that is being typed.
  void add_keyword(const std::string& word) {
    add(word_ == to_lower(word_) ? to_lower(word) : word);
  }

  void add_namespaces(const Namespace& parent) {
    for (const Namespace& space : engine_.catalog()->list_namespaces(parent))
      add_name(space.back());
  }
  void add_tables(const Namespace& space) {
    for (const TableId& id : lookup_.list_tables(space)) add_name(id.name);
    for (const TableId& id : engine_.catalog()->list_views(space)) add_name(id.name);
  }

  Engine& engine_;
  Lookup lookup_;
  std::string word_;
  std::set<std::string> found_;
};

/// The dotted name whose last part is the token before `end`.
Name name_before(const std::vector<Token>& tokens, size_t end) {
  Name name;
  for (; end > 0 && is_name(tokens[end - 1]); end -= 2) {
    name.insert(name.begin(), tokens[end - 1].text);
    if (end < 2 || !tokens[end - 2].is(".")) break;
  }
  return name;
}

}  // namespace

std::vector<std::string> complete(Engine& engine, std::string_view sql) {
  std::vector<Token> tokens = tokenize(sql);
  tokens.pop_back();
  std::string word;
  if (!tokens.empty() && tokens.back().end == sql.size() &&
      tokens.back().kind != Token::Kind::Symbol) {
    if (tokens.back().kind != Token::Kind::Word) return {};
    word = std::move(tokens.back().text);
    tokens.pop_back();
  }
  Completer completer(engine, word);
  const bool is_qualified = !tokens.empty() && tokens.back().is(".");
  const Name qualifier = is_qualified ? name_before(tokens, tokens.size() - 1) : Name();
  if (!is_qualified) completer.add_unqualified();
  if (!qualifier.empty()) completer.add_under(qualifier);
  if (std::vector<std::string> found = completer.take(); is_qualified && !found.empty())
    return found;

  // The columns of the tables that the statement has named so far.
  for (size_t end = tokens.size(); end > 0 && !tokens[end - 1].is(";"); --end) {
    if (is_name(tokens[end - 1])) completer.add_columns(name_before(tokens, end));
  }
  return completer.take();
}

}  // namespace serac::sql
