#include "sql/syntax/statement.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "spec/type_parser.h"

namespace serac::sql {
namespace {

using Parsed = std::optional<Statement>;
using Kind = Token::Kind;

class Parser {
 public:
  Parser(std::string_view text, const BelongsToDuckDb& belongs_to_duckdb)
      : text_(text), tokens_(text), belongs_to_duckdb_(belongs_to_duckdb) {}

  Parsed parse() {
    Parsed parsed = statement();
    if (parsed) tokens_.expect_end();
    return parsed;
  }

 private:
  Parsed statement() {
    using Mode = CreateTable::Mode;
    if (tokens_.accept("CREATE OR REPLACE TABLE")) return create_table(Mode::CreateOrReplace);
    if (tokens_.accept("CREATE TABLE IF NOT EXISTS")) return create_table(Mode::CreateIfMissing);
    if (tokens_.accept("CREATE TABLE")) return create_table(Mode::Create);
    if (tokens_.accept("REPLACE TABLE")) return create_table(Mode::Replace);
    if (tokens_.accept("CREATE OR REPLACE VIEW")) return create_view(true);
    if (tokens_.accept("CREATE VIEW")) return create_view(false);
    if (tokens_.accept("DROP VIEW")) return drop_view();
    if (tokens_.accept("ALTER VIEW")) return alter_view();
    if (tokens_.accept("CREATE OR REPLACE MATERIALIZED VIEW")) return create_materialized(true);
    if (tokens_.accept("CREATE MATERIALIZED VIEW")) return create_materialized(false);
    if (tokens_.accept("REFRESH")) return refresh_materialized();
    if (tokens_.accept("DROP MATERIALIZED VIEW")) return drop_materialized();
    if (tokens_.accept("CREATE")) return accept_namespace() ? create_namespace() : Parsed();
    if (tokens_.accept("DROP TABLE")) return drop_table();
    if (tokens_.accept("DROP")) return accept_namespace() ? drop_namespace() : Parsed();
    if (tokens_.accept("ALTER TABLE")) return alter_table();
    if (tokens_.accept("ALTER")) return accept_namespace() ? alter_namespace() : Parsed();
    if (tokens_.accept("COMMENT ON TABLE")) return comment_on(false);
    if (tokens_.accept("COMMENT ON COLUMN")) return comment_on(true);
    if (tokens_.accept("USE")) return use();
    if (tokens_.accept("SHOW")) return show();
    if (tokens_.accept("DESCRIBE") || tokens_.accept("DESC")) return describe();
    return std::nullopt;
  }

  bool accept_namespace() {
    return tokens_.accept("NAMESPACE") || tokens_.accept("SCHEMA") || tokens_.accept("DATABASE");
  }

  Parsed create_namespace() {
    const bool if_not_exists = tokens_.accept("IF NOT EXISTS");
    CreateNamespace create{.name = tokens_.dotted_name(), .if_not_exists = if_not_exists};
    if (belongs_to_duckdb_(create.name, NameUse::New)) return std::nullopt;
    while (!tokens_.at_end()) {
      if (tokens_.accept("COMMENT")) {
        add_property(create.properties, "comment", tokens_.string());
      } else if (tokens_.accept("LOCATION")) {
        add_property(create.properties, "location", tokens_.string());
      } else if (tokens_.accept("WITH PROPERTIES") || tokens_.accept("WITH DBPROPERTIES")) {
        property_list(tokens_, create.properties);
      } else {
        tokens_.fail_expecting("COMMENT, LOCATION or WITH PROPERTIES");
      }
    }
    return create;
  }

  Parsed alter_namespace() {
    AlterNamespace alter{.name = tokens_.dotted_name()};
    if (belongs_to_duckdb_(alter.name, NameUse::Namespace)) return std::nullopt;
    if (tokens_.accept("SET LOCATION")) {
      add_property(alter.set, "location", tokens_.string());
    } else if (tokens_.accept("SET PROPERTIES") || tokens_.accept("SET DBPROPERTIES")) {
      property_list(tokens_, alter.set);
    } else if (tokens_.accept("UNSET PROPERTIES") || tokens_.accept("UNSET DBPROPERTIES")) {
      alter.unset = property_keys(tokens_);
    } else {
      tokens_.fail_expecting("SET LOCATION, SET PROPERTIES or UNSET PROPERTIES");
    }
    return alter;
  }

  Parsed drop_namespace() {
    const bool if_exists = tokens_.accept("IF EXISTS");
    DropNamespace drop{.name = tokens_.dotted_name(), .if_exists = if_exists};
    if (belongs_to_duckdb_(drop.name, NameUse::Namespace)) return std::nullopt;
    drop.cascade = tokens_.accept("CASCADE");
    if (!drop.cascade) tokens_.accept("RESTRICT");
    return drop;
  }

  Parsed use() {
    if (is_name(tokens_.peek(1))) accept_namespace();
    UseNamespace use{tokens_.dotted_name()};
    if (belongs_to_duckdb_(use.name, NameUse::Namespace)) return std::nullopt;
    return use;
  }

  std::vector<Field> column_list() {
    std::vector<Field> fields;
    do {
      if (!fields.empty() && tokens_.peek().is(")")) break;
      refuse_constraint(tokens_);
      fields.push_back(parse_field(tokens_));
      refuse_constraint(tokens_);
    } while (tokens_.accept(","));
    tokens_.expect(")");
    return fields;
  }

  /// Returns the clause's name.
  std::string_view table_clause(TableOptions& options) {
    if (tokens_.accept("USING")) {
      const std::string provider = tokens_.name();
      if (!equals_ignoring_case(provider, "iceberg")) {
        fail(ErrorKind::Unsupported, "USING {} is not supported: every table is USING iceberg",
             provider);
      }
      return "USING";
    }
    if (tokens_.accept("PARTITIONED BY")) {
      tokens_.expect("(");
      options.partition_by = balanced_text(tokens_, "a column");
      tokens_.expect(")");
      return "PARTITIONED BY";
    }
    if (tokens_.accept("COMMENT")) {
      add_property(options.properties, "comment", tokens_.string());
      return "COMMENT";
    }
    if (tokens_.accept("LOCATION")) {
      options.location = tokens_.string();
      return "LOCATION";
    }
    if (!tokens_.accept("TBLPROPERTIES")) {
      tokens_.fail_expecting("USING, PARTITIONED BY, COMMENT, LOCATION, TBLPROPERTIES or AS");
    }
    property_list(tokens_, options.properties);
    return "TBLPROPERTIES";
  }

  TableOptions table_clauses() {
    TableOptions options;
    std::set<std::string_view> clauses;
    while (!tokens_.at_end() && !tokens_.peek().is("AS")) {
      const std::string_view clause = table_clause(options);
      if (!clauses.insert(clause).second) fail(ErrorKind::Invalid, "{} is given twice", clause);
    }
    return options;
  }

  Parsed create_table(CreateTable::Mode mode) {
    if (tokens_.accept("IF NOT EXISTS")) {
      fail(ErrorKind::Invalid, "REPLACE and IF NOT EXISTS exclude each other");
    }
    CreateTable create{.name = tokens_.dotted_name(), .mode = mode};
    if (belongs_to_duckdb_(create.name, NameUse::New)) return std::nullopt;
    if (tokens_.accept("(")) create.schema.fields = column_list();
    create.options = table_clauses();
    if (tokens_.accept("AS")) create.query = remaining_query(tokens_, text_);
    if (create.schema.fields.empty() == create.query.empty()) {
      fail(ErrorKind::Invalid, "a new table needs either a list of columns or AS SELECT");
    }
    return create;
  }

  Parsed drop_table() {
    const bool if_exists = tokens_.accept("IF EXISTS");
    DropTable drop{.name = tokens_.dotted_name(), .if_exists = if_exists};
    if (belongs_to_duckdb_(drop.name, NameUse::Table)) return std::nullopt;
    drop.purge = tokens_.accept("PURGE");
    return drop;
  }

  Parsed alter_table() {
    const bool if_exists = tokens_.accept("IF EXISTS");
    const Name name = tokens_.dotted_name();
    if (belongs_to_duckdb_(name, NameUse::Table)) return std::nullopt;
    return AlterTable{name, parse_table_action(tokens_), if_exists};
  }

  Parsed create_view(bool or_replace) {
    const bool if_not_exists = tokens_.accept("IF NOT EXISTS");
    if (or_replace && if_not_exists) {
      fail(ErrorKind::Invalid, "REPLACE and IF NOT EXISTS exclude each other");
    }
    CreateView create{tokens_.dotted_name(), or_replace, if_not_exists};
    if (belongs_to_duckdb_(create.name, NameUse::New)) return std::nullopt;
    parse_view_definition(tokens_, text_, create);
    return create;
  }

  Parsed drop_view() {
    const bool if_exists = tokens_.accept("IF EXISTS");
    DropView drop{tokens_.dotted_name(), if_exists};
    return belongs_to_duckdb_(drop.name, NameUse::Table) ? Parsed() : drop;
  }

  Parsed alter_view() {
    AlterView alter{tokens_.dotted_name()};
    if (belongs_to_duckdb_(alter.name, NameUse::Table)) return std::nullopt;
    parse_view_action(tokens_, alter);
    return alter;
  }

  Parsed create_materialized(bool or_replace) {
    const bool if_not_exists = tokens_.accept("IF NOT EXISTS");
    if (or_replace && if_not_exists) {
      fail(ErrorKind::Invalid, "REPLACE and IF NOT EXISTS exclude each other");
    }
    CreateMaterializedView create{tokens_.dotted_name(), or_replace, if_not_exists};
    create.options = table_clauses();
    tokens_.expect("AS");
    create.query = remaining_query(tokens_, text_);
    return create;
  }

  Parsed refresh_materialized() {
    tokens_.expect("MATERIALIZED VIEW");
    return RefreshMaterializedView{tokens_.dotted_name(), tokens_.accept("FULL")};
  }

  Parsed drop_materialized() {
    const bool if_exists = tokens_.accept("IF EXISTS");
    return DropMaterializedView{tokens_.dotted_name(), if_exists, tokens_.accept("PURGE")};
  }

  Parsed comment_on(bool of_column) {
    Name table = tokens_.dotted_name();
    Name column;
    // The table's name ends at the last part that makes it a table's.
    while (of_column && table.size() > 1 &&
           (column.empty() || belongs_to_duckdb_(table, NameUse::Relation))) {
      column.insert(column.begin(), table.back());
      table.pop_back();
    }
    if (of_column && column.empty()) return std::nullopt;
    if (belongs_to_duckdb_(table, of_column ? NameUse::Relation : NameUse::Table)) {
      return std::nullopt;
    }
    tokens_.expect("IS");
    const std::string text = tokens_.accept("NULL") ? "" : tokens_.string();
    ChangeDefinition change{.if_exists = true};
    if (of_column) {
      change.alterations.emplace_back(CommentColumn{dotted_name(column), text});
    } else if (text.empty()) {
      change.unset.emplace_back("comment");
    } else {
      change.set["comment"] = text;
    }
    return AlterTable{std::move(table), std::move(change)};
  }

  template <typename Show>
  Parsed show_listing() {
    Name space;
    if (tokens_.accept("IN") || tokens_.accept("FROM")) space = tokens_.dotted_name();
    if (belongs_to_duckdb_(space, NameUse::Namespace)) return std::nullopt;
    if (!tokens_.accept("LIKE") && tokens_.peek().kind != Kind::String) return Show{space};
    return Show{space, tokens_.string()};
  }

  Parsed show() {
    if (tokens_.accept("NAMESPACES") || tokens_.accept("SCHEMAS") || tokens_.accept("DATABASES")) {
      return show_listing<ShowNamespaces>();
    }
    if (tokens_.accept("TABLES")) return show_listing<ShowTables>();
    if (tokens_.accept("VIEWS")) return show_listing<ShowViews>();
    if (tokens_.accept("MATERIALIZED VIEWS")) return show_listing<ShowMaterializedViews>();
    if (tokens_.accept("CREATE TABLE") || tokens_.accept("CREATE VIEW"))
      return ShowCreateTable{tokens_.dotted_name()};
    if (!tokens_.accept("TBLPROPERTIES")) return std::nullopt;
    ShowProperties show{tokens_.dotted_name()};
    if (tokens_.accept("(")) {
      show.key = property_key(tokens_);
      tokens_.expect(")");
    }
    return show;
  }

  Parsed describe() {
    const bool of_namespace = is_name(tokens_.peek(1)) && accept_namespace();
    if (!of_namespace) accept_before_name(tokens_, "TABLE");
    const bool extended =
        accept_before_name(tokens_, "EXTENDED") || accept_before_name(tokens_, "FORMATTED");
    if (of_namespace) return DescribeNamespace{tokens_.dotted_name()};
    size_t last = 0;
    while (is_name(tokens_.peek(last)) && tokens_.peek(last + 1).is(".")) last += 2;
    const bool is_only_a_name =
        is_name(tokens_.peek(last)) && tokens_.peek(last + 1).kind == Kind::End;
    if (!is_only_a_name && !extended) return std::nullopt;
    DescribeTable describe{tokens_.dotted_name(), extended};
    if (!extended && belongs_to_duckdb_(describe.name, NameUse::Relation)) return std::nullopt;
    return describe;
  }

  std::string_view text_;
  Tokens tokens_;
  const BelongsToDuckDb& belongs_to_duckdb_;
};

}  // namespace

std::optional<Statement> parse_statement(const StatementText& statement,
                                         const BelongsToDuckDb& belongs_to_duckdb) {
  static constexpr std::array kOpenings{"CREATE", "REPLACE",  "DROP", "ALTER",   "USE",
                                        "SHOW",   "DESCRIBE", "DESC", "COMMENT", "REFRESH"};
  const std::vector<Token>& tokens = statement.tokens;
  if (std::ranges::none_of(kOpenings, [&](const char* word) { return tokens[0].is(word); })) {
    return std::nullopt;
  }
  return Parser(statement.text, belongs_to_duckdb).parse();
}

}  // namespace serac::sql
