#include "commit/alterations.h"
#include "table/internals.h"

namespace serac {

void Table::alter(const std::vector<Alteration>& changes) {
  const MetadataPtr seen = Internals::state(*this).metadata;
  Internals::change(*this, [&](TableTransaction& table) { alter_table(table, changes, seen); });
}

}  // namespace serac
