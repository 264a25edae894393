#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "serac/alteration.h"
#include "spec/table_metadata.h"
#include "spec/write_order.h"

// The steps of spec/evolution.h.

namespace serac {

/// A table's definition, part of the way through a list of alterations.
struct Draft {
  const TableMetadata& base;
  const TableMetadata& seen;
  Schema schema = base.schema();
  PartitionSpec spec = base.spec();
  SortOrder order = base.sort_order();
  std::vector<int32_t> z_order = z_order_of(base);
  int32_t last_column_id = base.last_column_id;
  int32_t last_partition_id = base.last_partition_id;

  /// The current spec as drafted, and all that the table has had.
  std::vector<const PartitionSpec*> all_specs() const;
  /// Throws if the name that found this column meant another one in `seen`.
  void check_is_meant(int32_t column_id) const;
};

/// A column of a draft, valid until that changes.
struct FoundColumn {
  /// Null if its struct has no such member.
  Field* field = nullptr;
  /// The members of that struct, or the nested fields of the list or map.
  std::vector<Field>* siblings = nullptr;
  bool is_member = true;
  /// The last part of the name, as it was given.
  std::string name{};
};

/// Throws unless all but the last part of the name exist, outside any map's key. As in Java,
/// "element" and "value" may be left out before the name of a member.
FoundColumn look_up_column(Draft& draft, std::string_view column);
/// Throws unless it exists.
FoundColumn existing_column(Draft& draft, std::string_view column);

void alter(Draft& draft, const AddColumn& add);
void alter(Draft& draft, const DropColumn& drop);
void alter(Draft& draft, const RenameColumn& rename);
void alter(Draft& draft, const MoveColumn& move);
void alter(Draft& draft, const WidenColumn& widen);
void alter(Draft& draft, const CommentColumn& comment);
void alter(Draft& draft, const SetDefault& set);
void alter(Draft& draft, const SetRequired& set);
void alter(Draft& draft, const UnionByName& with);
void alter(Draft& draft, const SetIdentifierFields& set);
void alter(Draft& draft, const DropIdentifierFields& drop);
void alter(Draft& draft, const AddPartitionField& add);
void alter(Draft& draft, const DropPartitionField& drop);
void alter(Draft& draft, const ReplacePartitionField& replace);
void alter(Draft& draft, const SetSortOrder& set);

}  // namespace serac
