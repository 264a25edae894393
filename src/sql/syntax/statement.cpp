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
    if (tokens_.accept("CREATE")) return accept_namespace() ? create_namespace() : Parsed();
    if (tokens_.accept("DROP TABLE")) return drop_table();
    if (tokens_.accept("DROP")) return accept_namespace() ? drop_namespace() : Parsed();
    if (tokens_.accept("ALTER TABLE")) return alter_table();
    if (tokens_.accept("USE")) return use();
    if (tokens_.accept("SHOW")) return show();
    if (tokens_.accept("DESCRIBE") || tokens_.accept("DESC")) return describe();
    return std::nullopt;
  }

  static bool is_name(const Token& token) {
    return token.kind == Kind::Word || token.kind == Kind::QuotedName;
  }

  /// For a keyword that could be the name itself: it is one only if another name follows.
  bool accept_before_name(std::string_view keyword) {
    return is_name(tokens_.peek(1)) && tokens_.accept(keyword);
  }

  bool accept_namespace() {
    return tokens_.accept("NAMESPACE") || tokens_.accept("SCHEMA") || tokens_.accept("DATABASE");
  }

  std::string property_key() {
    return tokens_.peek().kind == Kind::String ? tokens_.string()
                                               : join(tokens_.dotted_name(), ".");
  }

  std::string property_value() {
    const Token& token = tokens_.peek();
    if (token.is("true") || token.is("false")) return to_lower(tokens_.next().text);
    if (token.kind == Kind::String || token.kind == Kind::QuotedName) return tokens_.next().text;
    const std::string sign = tokens_.accept("-") ? "-" : "";
    if (tokens_.peek().kind != Kind::Number) tokens_.fail_expecting("a value in single quotes");
    return sign + tokens_.next().text;
  }

  static void add_property(Properties& properties, const std::string& key, std::string value) {
    if (!properties.emplace(key, std::move(value)).second) {
      fail(ErrorKind::Invalid, "the property '{}' is given twice", key);
    }
  }

  void property_list(Properties& properties) {
    tokens_.expect("(");
    do {
      const std::string key = property_key();
      tokens_.accept("=");
      add_property(properties, key, property_value());
    } while (tokens_.accept(","));
    tokens_.expect(")");
  }

  /// The text up to the end, or to a closing parenthesis that it did not open.
  std::string balanced_text(std::string_view what) {
    if (tokens_.at_end() || tokens_.peek().is(")")) tokens_.fail_expecting(what);
    const Token& first = tokens_.peek();
    for (int depth = 0; !tokens_.at_end() && (depth > 0 || !tokens_.peek().is(")"));) {
      const Token& token = tokens_.next();
      depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
    }
    return std::string(tokens_.source_since(first));
  }

  std::string column_terms() {
    const bool in_parentheses = tokens_.accept("(");
    std::string text = balanced_text("a column");
    if (in_parentheses) tokens_.expect(")");
    return text;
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
        property_list(create.properties);
      } else {
        tokens_.fail_expecting("COMMENT, LOCATION or WITH PROPERTIES");
      }
    }
    return create;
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

  void refuse_constraint() {
    const Token& token = tokens_.peek();
    const bool opens = tokens_.peek(1).is("(");
    if (((token.is("PRIMARY") || token.is("FOREIGN")) && tokens_.peek(1).is("KEY")) ||
        ((token.is("UNIQUE") || token.is("CHECK")) && (opens || !is_name(tokens_.peek(1))))) {
      fail(ErrorKind::Unsupported, "Iceberg tables have no constraints other than NOT NULL");
    }
  }

  std::vector<Field> column_list() {
    std::vector<Field> fields;
    do {
      if (!fields.empty() && tokens_.peek().is(")")) break;
      refuse_constraint();
      fields.push_back(parse_field(tokens_));
      refuse_constraint();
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
      if (!tokens_.peek().is("(")) tokens_.fail_expecting("'('");
      options.partition_by = column_terms();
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
    property_list(options.properties);
    return "TBLPROPERTIES";
  }

  Parsed create_table(CreateTable::Mode mode) {
    if (tokens_.accept("IF NOT EXISTS")) {
      fail(ErrorKind::Invalid, "REPLACE and IF NOT EXISTS exclude each other");
    }
    CreateTable create{.name = tokens_.dotted_name(), .mode = mode};
    if (belongs_to_duckdb_(create.name, NameUse::New)) return std::nullopt;
    if (tokens_.accept("(")) create.schema.fields = column_list();
    std::set<std::string_view> clauses;
    while (!tokens_.at_end() && !tokens_.peek().is("AS")) {
      const std::string_view clause = table_clause(create.options);
      if (!clauses.insert(clause).second) fail(ErrorKind::Invalid, "{} is given twice", clause);
    }
    if (tokens_.accept("AS")) {
      if (tokens_.at_end()) tokens_.fail_expecting("a query");
      create.query = text_.substr(tokens_.peek().begin);
      while (!tokens_.at_end()) tokens_.next();
    }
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
    if (if_exists) fail(ErrorKind::Unsupported, "ALTER TABLE IF EXISTS is not supported");
    if (tokens_.accept("WRITE UNORDERED")) return SetWriteOrder{.name = name};
    const bool locally = tokens_.accept("WRITE LOCALLY ORDERED BY");
    if (locally || tokens_.accept("WRITE ORDERED BY")) {
      return SetWriteOrder{.name = name, .order = column_terms(), .locally = locally};
    }
    ChangeProperties change{.name = name};
    if (tokens_.accept("SET TBLPROPERTIES")) {
      property_list(change.set);
    } else if (tokens_.accept("UNSET TBLPROPERTIES")) {
      change.if_exists = tokens_.accept("IF EXISTS");
      tokens_.expect("(");
      do {
        change.unset.push_back(property_key());
      } while (tokens_.accept(","));
      tokens_.expect(")");
    } else {
      fail(ErrorKind::Unsupported,
           "this ALTER TABLE is not supported yet: only WRITE ORDERED BY, WRITE UNORDERED, "
           "SET TBLPROPERTIES and UNSET TBLPROPERTIES are");
    }
    return change;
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
    if (tokens_.accept("CREATE TABLE")) return ShowCreateTable{tokens_.dotted_name()};
    if (!tokens_.accept("TBLPROPERTIES")) return std::nullopt;
    ShowProperties show{tokens_.dotted_name()};
    if (tokens_.accept("(")) {
      show.key = property_key();
      tokens_.expect(")");
    }
    return show;
  }

  Parsed describe() {
    const bool of_namespace = is_name(tokens_.peek(1)) && accept_namespace();
    if (!of_namespace) accept_before_name("TABLE");
    const bool extended = accept_before_name("EXTENDED") || accept_before_name("FORMATTED");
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
  static constexpr std::array kOpenings{"CREATE", "REPLACE", "DROP",     "ALTER",
                                        "USE",    "SHOW",    "DESCRIBE", "DESC"};
  const std::vector<Token>& tokens = statement.tokens;
  if (tokens[0].is("INSERT") && tokens[1].is("OVERWRITE")) {
    fail(ErrorKind::Unsupported,
         "INSERT OVERWRITE is not supported yet: use CREATE OR REPLACE TABLE ... AS, repeating the "
         "partitioning and sort order");
  }
  if (std::ranges::none_of(kOpenings, [&](const char* word) { return tokens[0].is(word); })) {
    return std::nullopt;
  }
  return Parser(statement.text, belongs_to_duckdb).parse();
}

}  // namespace serac::sql
