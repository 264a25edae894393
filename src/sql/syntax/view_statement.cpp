#include "sql/syntax/view_statement.h"

namespace serac::sql {

void parse_view_definition(Tokens& tokens, std::string_view text, CreateView& create) {
  if (tokens.accept("(")) {
    do {
      Field& column = create.columns.emplace_back(tokens.name());
      if (tokens.accept("COMMENT")) column.doc = tokens.string();
    } while (tokens.accept(","));
    tokens.expect(")");
  }
  while (!tokens.accept("AS")) {
    if (tokens.accept("COMMENT")) {
      add_property(create.properties, "comment", tokens.string());
    } else if (tokens.accept("TBLPROPERTIES")) {
      property_list(tokens, create.properties);
    } else {
      tokens.fail_expecting("COMMENT, TBLPROPERTIES or AS");
    }
  }
  create.query = remaining_query(tokens, text);
}

void parse_view_action(Tokens& tokens, AlterView& alter) {
  if (tokens.accept("RENAME TO")) {
    alter.new_name = tokens.dotted_name();
  } else if (tokens.accept("SET TBLPROPERTIES")) {
    property_list(tokens, alter.set);
  } else if (tokens.accept("UNSET TBLPROPERTIES")) {
    alter.unset_if_exists = tokens.accept("IF EXISTS");
    alter.unset = property_keys(tokens);
  } else {
    tokens.fail_expecting(
        "RENAME TO, SET TBLPROPERTIES or UNSET TBLPROPERTIES (CREATE OR REPLACE VIEW changes a "
        "view's query)");
  }
}

}  // namespace serac::sql
