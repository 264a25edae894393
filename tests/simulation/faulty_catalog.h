#pragma once

#include <memory>

#include "catalog/catalog_backend.h"
#include "simulation/world.h"

namespace serac::simulation {

/// The catalog as a process meets it: any call may fail, and a commit's reply may be lost before
/// the commit lands, after, or while it is still on its way.
std::shared_ptr<CatalogBackend> faulty_catalog(std::shared_ptr<CatalogBackend> inner,
                                               std::shared_ptr<Process> process, bool queues);

}  // namespace serac::simulation
