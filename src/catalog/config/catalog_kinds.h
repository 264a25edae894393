#pragma once

#include <memory>

#include "catalog/pointer/pointer_store.h"

// Each takes the catalog's settings.

namespace serac {

std::shared_ptr<CatalogBackend> open_rest_catalog(const Properties& settings,
                                                  const std::shared_ptr<Runtime>& runtime);
std::shared_ptr<PointerStore> open_glue_store(const Properties& settings,
                                              const std::shared_ptr<Runtime>& runtime);
std::shared_ptr<PointerStore> open_hive_store(const Properties& settings,
                                              const std::shared_ptr<Runtime>& runtime);

}  // namespace serac
