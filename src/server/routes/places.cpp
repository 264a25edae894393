#include "server/routes/places.h"

#include <algorithm>
#include <format>

#include "base/overloaded.h"
#include "base/properties.h"
#include "manifest/manifest_list.h"
#include "storage/locations.h"

namespace serac::server {
namespace {

/// Of the tables and views in the namespaces that `is_skipped` does not accept, as far as the
/// places of their metadata files tell.
std::vector<std::string> folders_in_use(const Exchange& exchange,
                                        const std::function<bool(const Namespace&)>& is_skipped) {
  constexpr std::string_view kMetadata = "/metadata";
  std::vector<std::string> folders;
  for (const auto entries = exchange.catalog.store()->all_entries();
       const auto& [id, entry] : *entries) {
    if (is_skipped(id.space) || !entry.metadata_location.contains('/')) continue;
    std::string& folder = folders.emplace_back(comparable_location(entry.metadata_location));
    folder.resize(folder.rfind('/'));
    if (folder.ends_with(kMetadata)) folder.resize(folder.size() - kMetadata.size());
  }
  return folders;
}

bool overlaps_any(std::string_view location, std::span<const std::string> folders) {
  const std::string place = comparable_location(location);
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return is_within(place, folder) || is_within(folder, place);
  });
}

/// A renamed table keeps its folders, so what lies in them is not held against it.
std::function<void(const std::string&)> file_check(const Exchange& exchange, const Namespace& space,
                                                   const TableMetadata* table) {
  const Folders own = table == nullptr || exchange.user.may_write({})
                          ? Folders()
                          : Folders(std::vector{table->location, table->metadata_folder()});
  return [&exchange, &space, own](const std::string& location) {
    own.hold(location) ? exchange.catalog.allowed().require(location)
                       : require_place(exchange, space, location);
  };
}

void for_each_list(const Snapshot& snapshot, const std::function<void(const std::string&)>& visit) {
  if (snapshot.manifests.empty()) visit(snapshot.manifest_list);
  std::ranges::for_each(snapshot.manifests, visit);
}

}  // namespace

std::string new_location(const Exchange& exchange, const TableId& id) {
  const std::string plain = exchange.catalog.default_location(id);
  const bool is_used =
      overlaps_any(plain, folders_in_use(exchange, [](const Namespace&) { return false; })) ||
      !exchange.catalog.context().io->list(plain + "/metadata").empty();
  return is_used ? plain + '-' + exchange.runtime().new_uuid().substr(0, 8) : plain;
}

void require_place(const Exchange& exchange, const Namespace& space, std::string_view location) {
  const User& user = exchange.user;
  exchange.catalog.allowed().require(location);
  if (user.may_write({})) return;
  const std::string folder = exchange.catalog.namespace_folder(space);
  if (!Folders({&folder, 1}).hold(location)) {
    refuse_as_forbidden(
        std::format("the token of {} may only use locations inside '{}', unlike '{}'", user.name,
                    folder, location));
  }
  if (overlaps_any(location, folders_in_use(exchange, [&](const Namespace& other) {
                     return user.may_write(other);
                   }))) {
    refuse_as_forbidden(
        std::format("'{}' overlaps the folder of a table that the token of {} may not write",
                    location, user.name));
  }
}

void require_folders(const Exchange& exchange, const Namespace& space,
                     const Properties& properties) {
  for (const char* key : {"write.data.path", "write.metadata.path", "write.folder-storage.path",
                          "write.object-storage.path"}) {
    if (const auto folder = find_property(properties, key)) require_place(exchange, space, *folder);
  }
}

void require_places(const Exchange& exchange, const TableCommit& commit,
                    const TableMetadata* base) {
  const Namespace& space = commit.id.space;
  const auto require_file = file_check(exchange, space, base);
  const Overloaded check{
      [&](const update::SetLocation& update) {
        if (base == nullptr || update.location != base->location)
          require_place(exchange, space, update.location);
      },
      [&](const update::SetProperties& update) {
        Properties changed = update.values;
        std::erase_if(changed, [&](const auto& one) {
          return base != nullptr && find_property(base->properties, one.first) == one.second;
        });
        require_folders(exchange, space, changed);
      },
      [&](const update::AddSnapshot& update) { for_each_list(update.snapshot, require_file); },
      [&](const update::SetStatistics& update) { require_file(update.file.path); },
      [&](const update::SetPartitionStatistics& update) { require_file(update.file.path); },
      [](const auto&) {}};
  for (const TableUpdate& update : commit.updates) std::visit(check, update);
}

void require_places(const Exchange& exchange, const Namespace& space,
                    const TableMetadata& metadata) {
  require_place(exchange, space, metadata.location);
  require_folders(exchange, space, metadata.properties);
  const auto require_file = file_check(exchange, space, &metadata);
  for (const SnapshotPtr& snapshot : metadata.snapshots) for_each_list(*snapshot, require_file);
  for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
    std::ranges::for_each(*files, require_file, &StatisticsFile::path);
  }
}

void require_readable_manifests(const Exchange& exchange, const TableState& table,
                                std::span<const SnapshotPtr> snapshots) {
  const User& user = exchange.user;
  if (user.may_read({})) return;
  const std::vector<std::string> closed =
      folders_in_use(exchange, [&](const Namespace& other) { return user.may_read(other); });
  const std::string own = comparable_location(table.metadata->location);
  const auto check = [&](const std::string& location) {
    if (is_within(comparable_location(location), own) || !overlaps_any(location, closed)) return;
    refuse_as_forbidden(std::format(
        "the table leads to files of one that the token of {} may not read", user.name));
  };
  for (const SnapshotPtr& snapshot : snapshots) {
    if (!snapshot) continue;
    for_each_list(*snapshot, check);
    const auto manifests = read_manifest_list(table.context, *table.metadata, snapshot);
    std::ranges::for_each(*manifests, check, &ManifestFile::path);
  }
}

}  // namespace serac::server
