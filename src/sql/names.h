#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog_backend.h"

// Names in SQL match exactly or else, where that leaves one candidate, in any letter case.

namespace serac::sql {

std::optional<Namespace> resolve_namespace(CatalogBackend& catalog, const Namespace& space);
/// Among tables of one namespace. Nothing if a view has the exact name.
std::optional<TableId> closest_table(CatalogBackend& catalog, const std::string& name,
                                     const std::vector<TableId>& tables);
std::optional<TableId> resolve_table_id(CatalogBackend& catalog, const TableId& id);
std::optional<TableId> resolve_view_id(CatalogBackend& catalog, const TableId& id);
/// For something new: the name of the table or view that it would clash with, or else its own.
TableId spelt_as_taken(CatalogBackend& catalog, const TableId& id);
std::optional<TableState> resolve_table(CatalogBackend& catalog, const TableId& id);

/// Its first level if that names a catalog, or else nothing.
Namespace catalog_part_of(CatalogBackend& catalog, const Namespace& space);

/// Those at every depth under `parent`, parents first.
std::vector<Namespace> namespaces_under(CatalogBackend& catalog, const Namespace& parent);

}  // namespace serac::sql
