#include "commit/other_tables.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"
#include "catalog/adopted_folders.h"
#include "storage/locations.h"

namespace serac {
namespace {

/// Returns why it was not.
std::optional<ErrorKind> unless_unreadable(const std::function<void()>& read) {
  try {
    read();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Io || error.kind() == ErrorKind::Cancelled) throw;
    return error.kind();
  }
}

void add_tables_under(CatalogBackend& catalog, const Namespace& parent, std::vector<TableId>& ids) {
  for (const Namespace& space : catalog.list_namespaces(parent)) {
    for (TableId& id : catalog.list_tables(space)) ids.push_back(std::move(id));
    add_tables_under(catalog, space, ids);
  }
}

}  // namespace

void for_each_other_table(CatalogBackend& catalog, const TableId& id, const std::stop_token& stop,
                          const std::function<void(const TableState&)>& visit) {
  TableId own = id;
  CatalogBackend& owner = catalog.owner_of(own.space);
  std::vector<TableId> ids;
  add_tables_under(owner, {}, ids);
  std::erase(ids, own);
  for (const TableId& other : ids) {
    throw_if_stopped(stop);
    std::optional<TableState> table;
    unless_unreadable([&] { table = owner.find_table(other); });
    if (table) visit(*table);
  }
}

std::optional<ReachableFiles> readable_files_of(const TableState& table,
                                                const std::stop_token& stop) {
  ReachableFiles files;
  for (const SnapshotPtr& snapshot : table.metadata->snapshots) {
    const auto read = [&] { files.add_snapshots(table, {&snapshot, 1}, stop); };
    if (unless_unreadable(read) == ErrorKind::NoKey) return std::nullopt;
  }
  return files;
}

void spare_shared_files(CatalogBackend& catalog, const TableState& table, ReachableFiles& files,
                        const std::stop_token& stop) {
  const std::vector<std::string> own = adopted_folders(table.metadata->properties);
  if (own.empty()) return;
  const auto overlaps = [&](const std::string& theirs) {
    return std::ranges::any_of(own, [&](const std::string& folder) {
      return is_within(folder, theirs) || is_within(theirs, folder);
    });
  };
  for_each_other_table(catalog, table.id, stop, [&](const TableState& other) {
    if (std::ranges::any_of(adopted_folders(other.metadata->properties), overlaps)) {
      if (const auto theirs = readable_files_of(other, stop)) files.subtract(*theirs);
    }
  });
}

}  // namespace serac
