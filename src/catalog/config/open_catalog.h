#pragma once

#include <memory>

#include "catalog/catalog_backend.h"
#include "serac/catalog.h"

namespace serac {

/// SQLite at WAREHOUSE/catalog.db, laid out as Java's JdbcCatalog.
std::shared_ptr<CatalogBackend> open_embedded_catalog(std::string_view warehouse, Context context);

/// As Catalog::resolve() and load().
CatalogAddress resolve_catalog(std::string_view name, const Properties& conf);
std::shared_ptr<CatalogBackend> load_catalog(std::string_view name, const Properties& conf);

}  // namespace serac
