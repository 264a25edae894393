#pragma once

#include "catalog/catalog_backend.h"

namespace serac {

/// Throws unless files of the table may be deleted: gc.enabled is not false, and they are not
/// another table's or catalog's. `action` is for the message: "purge".
void check_may_delete_files(CatalogBackend& catalog, const TableState& table,
                            std::string_view action);

/// Deletes in parallel, and in bulk where the store can.
void remove_files(const Context& context, std::span<const std::string> locations,
                  const std::stop_token& stop);

/// If write.metadata.delete-after-commit.enabled is set, deletes the metadata files that a commit
/// has dropped from the log. A failure only leaves orphans.
void remove_superseded_metadata(CatalogBackend& catalog, const TableMetadata& before,
                                const TableState& after) noexcept;

}  // namespace serac
