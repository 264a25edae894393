#pragma once

#include <memory>

#include "catalog/catalog_backend.h"
#include "serac/catalog.h"

namespace serac {

/// Of the kind that the settings type and uri give. A SQL catalog has the rows with this name.
std::shared_ptr<CatalogBackend> open_catalog(const std::string& name, const Properties& settings,
                                             const std::shared_ptr<Runtime>& runtime);

/// As Catalog::resolve() and load().
CatalogAddress resolve_catalog(std::string_view name, const Properties& conf);
std::shared_ptr<CatalogBackend> load_catalog(std::string_view name, const Properties& conf);

}  // namespace serac
