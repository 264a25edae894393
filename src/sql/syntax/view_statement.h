#pragma once

#include <string>
#include <vector>

#include "serac/schema.h"
#include "sql/syntax/clauses.h"

namespace serac::sql {

struct CreateView {
  Name name;
  bool or_replace = false;
  bool if_not_exists = false;
  /// Names and comments, if the statement lists them.
  std::vector<Field> columns{};
  Properties properties{};
  std::string query{};
};

struct DropView {
  Name name;
  bool if_exists = false;
};

struct AlterView {
  Name name;
  /// Either a new name or properties.
  Name new_name{};
  Properties set{};
  std::vector<std::string> unset{};
  bool unset_if_exists = false;
};

/// These two read what follows the view's name. `text` is what `tokens` were made of.
void parse_view_definition(Tokens& tokens, std::string_view text, CreateView& create);
void parse_view_action(Tokens& tokens, AlterView& alter);

}  // namespace serac::sql
