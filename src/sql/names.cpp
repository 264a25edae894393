#include "sql/names.h"

#include "base/error.h"
#include "base/text.h"

namespace serac::sql {
namespace {

std::optional<std::string> closest(const std::string& name,
                                   const std::vector<std::string>& candidates) {
  std::vector<std::string> matches;
  for (const std::string& candidate : candidates) {
    if (candidate == name) return name;
    if (equals_ignoring_case(candidate, name)) matches.push_back(candidate);
  }
  if (matches.size() > 1) {
    fail(ErrorKind::Invalid, "the name '{}' could mean '{}' or '{}': give its exact letter case",
         name, matches[0], matches[1]);
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

std::optional<TableId> closest_id(const std::string& name, const std::vector<TableId>& ids) {
  std::vector<std::string> names;
  for (const TableId& id : ids) names.push_back(id.name);
  const std::optional<std::string> found = closest(name, names);
  return found ? std::optional(TableId{ids[0].space, *found}) : std::nullopt;
}

}  // namespace

std::optional<Namespace> resolve_namespace(CatalogBackend& catalog, const Namespace& space) {
  if (space.empty()) return std::nullopt;
  // DuckDB asks for "main" unbidden, and a catalog may refuse a token any word on it.
  if (space != Namespace{"main"} && catalog.find_namespace(space)) {
    return catalog.shortest_name(space);
  }
  Namespace parts = space;
  CatalogBackend& owner = catalog.owner_of(parts);
  Namespace resolved;
  for (const std::string& part : parts) {
    std::vector<std::string> names;
    for (const Namespace& child : owner.list_namespaces(resolved)) names.push_back(child.back());
    const std::optional<std::string> name = closest(part, names);
    if (!name) return std::nullopt;
    resolved.push_back(*name);
  }
  if (parts.size() < space.size()) resolved.insert(resolved.begin(), space[0]);
  return catalog.shortest_name(resolved);
}

std::optional<TableId> closest_table(CatalogBackend& catalog, const std::string& name,
                                     const std::vector<TableId>& tables) {
  std::optional<TableId> table = closest_id(name, tables);
  if (table && table->name != name && catalog.find_view({table->space, name})) return std::nullopt;
  return table;
}

std::optional<TableId> resolve_table_id(CatalogBackend& catalog, const TableId& id) {
  const std::optional<Namespace> space = resolve_namespace(catalog, id.space);
  return space ? closest_table(catalog, id.name, catalog.list_tables(*space)) : std::nullopt;
}

std::optional<TableState> resolve_table(CatalogBackend& catalog, const TableId& id) {
  if (id.space.empty()) return std::nullopt;
  if (std::optional<TableState> table = catalog.find_table(id)) return table;
  const std::optional<TableId> resolved = resolve_table_id(catalog, id);
  return resolved ? catalog.find_table(*resolved) : std::nullopt;
}

std::optional<TableId> resolve_view_id(CatalogBackend& catalog, const TableId& id) {
  const std::optional<Namespace> space = resolve_namespace(catalog, id.space);
  if (!space) return std::nullopt;
  std::optional<TableId> view = closest_id(id.name, catalog.list_views(*space));
  if (view && view->name != id.name && catalog.find_table({*space, id.name})) return std::nullopt;
  return view;
}

TableId spelt_as_taken(CatalogBackend& catalog, const TableId& id) {
  if (std::optional<TableId> table = resolve_table_id(catalog, id)) return *std::move(table);
  return resolve_view_id(catalog, id).value_or(id);
}

Namespace catalog_part_of(CatalogBackend& catalog, const Namespace& space) {
  return space.size() > 1 && catalog.names_catalog(space[0]) ? Namespace{space[0]} : Namespace();
}

std::vector<Namespace> namespaces_under(CatalogBackend& catalog, const Namespace& parent) {
  std::vector<Namespace> all;
  for (const Namespace& child : catalog.list_namespaces(parent)) {
    all.push_back(child);
    for (Namespace& below : namespaces_under(catalog, child)) all.push_back(std::move(below));
  }
  return all;
}

}  // namespace serac::sql
