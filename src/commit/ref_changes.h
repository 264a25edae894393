#pragma once

#include <string_view>

#include "commit/table_transaction.h"
#include "serac/table.h"

// Branches and tags, as Table's functions of these names describe them. The default snapshot is the
// one that is current now. The commit conflicts with one that created, moved or dropped the ref.

namespace serac {

/// A branch of a table that has no current snapshot gets an empty one.
void create_ref(TableTransaction& transaction, const Ref& ref);
void replace_ref(TableTransaction& transaction, const Ref& ref);
void drop_ref(TableTransaction& transaction, std::string_view name);

/// Throws unless the table has a ref of this name and kind.
void check_has_ref(const TableState& table, std::string_view name, bool is_tag);

}  // namespace serac
