#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "catalog/catalog_backend.h"
#include "commit/reachable_files.h"

// What a catalog's other tables need of the files that one is about to delete. Their damage must
// not stop its upkeep, so what cannot be read of them is passed over, unless storage is failing.

namespace serac {

void for_each_other_table(CatalogBackend& catalog, const TableId& id, const std::stop_token& stop,
                          const std::function<void(const TableState&)>& visit);

/// Those of every snapshot, as far as they can be read. Nothing for want of a key.
std::optional<ReachableFiles> readable_files_of(const TableState& table,
                                                const std::stop_token& stop);

/// Takes out of `files` those that `table` has adopted and another table uses too.
void spare_shared_files(CatalogBackend& catalog, const TableState& table, ReachableFiles& files,
                        const std::stop_token& stop);

}  // namespace serac
