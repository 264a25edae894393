#include "commit/purge.h"

#include "base/error.h"
#include "catalog/file_removal.h"
#include "commit/other_tables.h"

namespace serac {

void purge_table(CatalogBackend& catalog, const TableId& id) {
  const auto turn = catalog.take_turn(id, {});
  const TableState table = catalog.load_table(id);
  check_may_delete_files(catalog, table, "purge");
  ReachableFiles files = all_files_of(table, {});
  spare_shared_files(catalog, table, files, {});
  // Meanwhile the table may have been renamed, and another have taken its name.
  catalog.drop_table_at(id, table.metadata_location);
  try {
    files.remove_all(table.context, {});
  } catch (...) {
    rethrow_in("some files remain of the dropped table", id.to_string(), ErrorKind::Io);
  }
}

}  // namespace serac
