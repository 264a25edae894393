#include "ingest/tables.h"

#include <optional>
#include <utility>

#include "base/properties.h"
#include "catalog/borrowed_namespace.h"

namespace serac::ingestion {

Properties streaming_properties(const Properties& given) {
  // Each commit writes all snapshots out again, so five days of them would be too many.
  return overlaid({{"history.expire.max-snapshot-age-ms", "300000"},
                   {"history.expire.min-snapshots-to-keep", "500"},
                   {"write.metadata.delete-after-commit.enabled", "true"}},
                  given);
}

TableState change_or_create(const std::shared_ptr<CatalogBackend>& catalog, TableState table,
                            const std::function<void(TableTransaction&)>& change) {
  std::optional<BorrowedNamespace> space;
  if (!table.metadata) space.emplace(*catalog, table.id.space);
  TableTransaction transaction(catalog, std::move(table));
  change(transaction);
  TableState committed = transaction.commit();
  if (space) space->keep();
  return committed;
}

TableState state_of(CatalogBackend& catalog, const TableId& id) {
  return catalog.find_table(id).value_or(TableState{.id = id, .context = catalog.context()});
}

}  // namespace serac::ingestion
