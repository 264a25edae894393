#pragma once

#include <functional>
#include <map>
#include <memory>

#include "catalog/catalog_backend.h"

namespace serac {

/// By name in lower case.
using CatalogOpeners = std::map<std::string, std::function<std::shared_ptr<CatalogBackend>()>>;

/// Several catalogs as one. A namespace of two or more levels that starts with a catalog's name
/// lies in that catalog, which is opened when first needed. Any other lies in `main`, whose name
/// may be empty.
std::shared_ptr<CatalogBackend> catalog_set(std::string main_name,
                                            std::shared_ptr<CatalogBackend> main,
                                            CatalogOpeners others);

}  // namespace serac
