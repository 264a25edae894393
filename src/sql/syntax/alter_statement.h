#pragma once

#include <string>
#include <variant>
#include <vector>

#include "serac/alteration.h"
#include "serac/table.h"
#include "sql/syntax/clauses.h"

namespace serac::sql {

struct ChangeDefinition {
  std::vector<Alteration> alterations{};
  Properties set{};
  std::vector<std::string> unset{};
  /// Whether the properties to unset may be missing.
  bool if_exists = false;
};

struct RenameTable {
  Name new_name;
};

struct DefineRef {
  enum class Mode : uint8_t { Create, CreateIfMissing, CreateOrReplace, Replace };
  Ref ref;
  Mode mode = Mode::Create;
};

struct DropRef {
  std::string name;
  bool is_tag = false;
  bool if_exists = false;
};

using TableAction = std::variant<ChangeDefinition, RenameTable, DefineRef, DropRef>;

struct AlterTable {
  Name name;
  TableAction action;
  bool if_exists = false;
};

/// Reads what follows ALTER TABLE name.
TableAction parse_table_action(Tokens& tokens);

/// Reads what follows ADD, DROP, RENAME or ALTER where that changes columns.
std::vector<Alteration> parse_added_columns(Tokens& tokens);
std::vector<Alteration> parse_dropped_columns(Tokens& tokens);
std::vector<Alteration> parse_renamed_column(Tokens& tokens);
std::vector<Alteration> parse_altered_columns(Tokens& tokens);

}  // namespace serac::sql
