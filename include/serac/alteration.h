#pragma once

#include <string>
#include <variant>
#include <vector>

#include "serac/schema.h"

// What Table::alter() takes. None rewrites data. Columns are named as in SQL: "address.city",
// "points.element.x", "prices.value", with double quotes around a part that is not a plain word.

namespace serac {

/// Among the columns of the table, or the members of one struct. The default is last.
struct ColumnPosition {
  bool first = false;
  /// The plain name of a neighbour.
  std::string after{};
};

struct AddColumn {
  std::string column;
  Type type;
  /// Needs a default.
  bool required = false;
  /// A literal in SQL's spelling, "'US'", which old rows read too. Needs format version 3.
  std::string default_value{};
  std::string doc{};
  ColumnPosition position{};
  bool if_not_exists = false;
};

struct DropColumn {
  std::string column;
  bool if_exists = false;
};

struct RenameColumn {
  std::string column;
  /// A plain name: the column stays in its struct.
  std::string new_name;
};

struct MoveColumn {
  std::string column;
  ColumnPosition position;
};

/// From int to long, from float to double, to a decimal of more digits, or from unknown.
struct WidenColumn {
  std::string column;
  Type type;
};

struct CommentColumn {
  std::string column;
  std::string doc;
};

/// For rows written from now on. The value is a literal in SQL's spelling, and "NULL" drops it.
struct SetDefault {
  std::string column;
  std::string value;
};

/// A column can become optional, but not required.
struct SetRequired {
  std::string column;
  bool required;
};

/// Adds the columns and members of `schema` that the table lacks, as optional ones, widens those
/// that are wider there, and makes optional those that are optional there.
struct UnionByName {
  Schema schema;
};

struct SetIdentifierFields {
  std::vector<std::string> columns;
};

struct DropIdentifierFields {
  std::vector<std::string> columns;
};

struct AddPartitionField {
  /// As in TableOptions::partition_by: "day(ts)" or "bucket(16, id) AS shard".
  std::string field;
};

struct DropPartitionField {
  /// Its transform, "day(ts)", or its name.
  std::string field;
};

/// As a DropPartitionField and an AddPartitionField. With the same transform, it renames the field.
struct ReplacePartitionField {
  std::string field;
  std::string with;
};

/// Of the rows written from now on, as TableOptions::sort_by. Empty means unsorted.
struct SetSortOrder {
  std::string order;
};

struct Alteration
    : std::variant<AddColumn, DropColumn, RenameColumn, MoveColumn, WidenColumn, CommentColumn,
                   SetDefault, SetRequired, UnionByName, SetIdentifierFields, DropIdentifierFields,
                   AddPartitionField, DropPartitionField, ReplacePartitionField, SetSortOrder> {
  using variant::variant;
};

}  // namespace serac
