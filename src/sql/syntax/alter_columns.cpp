#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "spec/type_parser.h"
#include "spec/value_text.h"
#include "sql/syntax/alter_statement.h"

namespace serac::sql {
namespace {

using Alterations = std::vector<Alteration>;

std::string column_name(Tokens& tokens) { return dotted_name(tokens.dotted_name()); }

void skip_column_keyword(Tokens& tokens) {
  if (!tokens.accept("COLUMNS")) tokens.accept("COLUMN");
}

/// Of a list that may be in parentheses.
template <typename ParseItem>
Alterations parse_items(Tokens& tokens, const ParseItem& parse_item) {
  Alterations alterations;
  const bool in_parentheses = tokens.accept("(");
  do {
    alterations.emplace_back(parse_item());
  } while (tokens.accept(","));
  if (in_parentheses) tokens.expect(")");
  return alterations;
}

bool accept_position(Tokens& tokens, ColumnPosition& position) {
  if (tokens.accept("AFTER")) {
    position.after = tokens.name();
    return true;
  }
  if (!tokens.accept("FIRST")) return false;
  position.first = true;
  return true;
}

std::string default_literal(Tokens& tokens, const AddColumn& add) {
  const Token& first = tokens.peek();
  try {
    parse_literal(tokens, add.type);
  } catch (...) {
    rethrow_in("the default of", add.column, ErrorKind::Invalid);
  }
  return std::string(tokens.source_since(first));
}

AddColumn new_column(Tokens& tokens, bool if_not_exists) {
  refuse_constraint(tokens);
  AddColumn add{.column = column_name(tokens), .type = {}, .if_not_exists = if_not_exists};
  add.type = parse_type(tokens);
  while (true) {
    refuse_constraint(tokens);
    if (tokens.accept("NOT NULL")) {
      add.required = true;
    } else if (tokens.accept("COMMENT")) {
      add.doc = tokens.string();
    } else if (tokens.accept("DEFAULT")) {
      add.default_value = default_literal(tokens, add);
    } else if (!accept_position(tokens, add.position) && !tokens.accept("NULL")) {
      return add;
    }
  }
}

Alteration column_action(Tokens& tokens, const std::string& column) {
  if (tokens.accept("TYPE") || tokens.accept("SET DATA TYPE") || tokens.accept("SET TYPE")) {
    Type type = parse_type(tokens);
    if (tokens.peek().is("USING")) {
      fail(ErrorKind::Unsupported,
           "USING is not supported, since no row is rewritten; add a new column and fill it");
    }
    return WidenColumn{column, std::move(type)};
  }
  if (tokens.accept("COMMENT")) return CommentColumn{column, tokens.string()};
  if (tokens.accept("SET NOT NULL")) return SetRequired{column, true};
  if (tokens.accept("DROP NOT NULL")) return SetRequired{column, false};
  if (tokens.accept("SET DEFAULT")) {
    return SetDefault{column, balanced_text(tokens, "a constant", ",")};
  }
  if (tokens.accept("DROP DEFAULT")) return SetDefault{column, "NULL"};
  ColumnPosition position;
  if (!accept_position(tokens, position)) {
    tokens.fail_expecting(
        "TYPE, COMMENT, FIRST, AFTER, DROP NOT NULL, SET DEFAULT or DROP DEFAULT");
  }
  return MoveColumn{column, std::move(position)};
}

}  // namespace

Alterations parse_added_columns(Tokens& tokens) {
  skip_column_keyword(tokens);
  const bool if_not_exists = tokens.accept("IF NOT EXISTS");
  return parse_items(tokens, [&] { return new_column(tokens, if_not_exists); });
}

Alterations parse_dropped_columns(Tokens& tokens) {
  skip_column_keyword(tokens);
  const bool if_exists = tokens.accept("IF EXISTS");
  return parse_items(tokens, [&] { return DropColumn{column_name(tokens), if_exists}; });
}

Alterations parse_renamed_column(Tokens& tokens) {
  tokens.accept("COLUMN");
  std::string column = column_name(tokens);
  tokens.expect("TO");
  std::string new_name = tokens.name();
  if (tokens.peek().is(".")) {
    fail(ErrorKind::Invalid, "the new name of {} has one part: a column stays in its struct",
         column);
  }
  return {RenameColumn{std::move(column), std::move(new_name)}};
}

Alterations parse_altered_columns(Tokens& tokens) {
  tokens.accept("COLUMN");
  Alterations alterations;
  do {
    const std::string column = column_name(tokens);
    do {
      alterations.push_back(column_action(tokens, column));
    } while (!tokens.at_end() && !tokens.peek().is(","));
  } while (tokens.accept(","));
  return alterations;
}

}  // namespace serac::sql
