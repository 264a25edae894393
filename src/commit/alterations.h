#pragma once

#include <vector>

#include "commit/table_transaction.h"
#include "serac/alteration.h"

namespace serac {

/// Adds the alterations as one change. `seen` is as in evolve(), and is by default the
/// transaction's table. The commit conflicts with another writer's change after which they fail,
/// mean another column, or would give other ids to what they add.
void alter_table(TableTransaction& transaction, std::vector<Alteration> alterations,
                 const MetadataPtr& seen = nullptr);

}  // namespace serac
