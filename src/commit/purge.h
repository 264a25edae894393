#pragma once

#include "catalog/catalog_backend.h"

namespace serac {

/// Drops the table, then deletes the files that its metadata reaches. It refuses, and changes
/// nothing, if gc.enabled is false, the files are another catalog's or a manifest cannot be read.
void purge_table(CatalogBackend& catalog, const TableId& id);

}  // namespace serac
