#include "maintain/neighbours.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/json.h"
#include "storage/locations.h"

namespace serac {
namespace {

[[noreturn]] void refuse(const Job& job, std::string_view folder, std::string_view reason) {
  fail(ErrorKind::Invalid, "cannot remove the orphans of {} from '{}': {}", job.name(), folder,
       reason);
}

/// One that cannot be read is left to the search for its metadata.
MetadataPtr readable_metadata(CatalogBackend& catalog, const TableId& id) {
  try {
    const std::optional<TableState> table = catalog.find_table(id);
    return table ? table->metadata : nullptr;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Io) throw;
    return nullptr;
  }
}

void check_tables_under(const Job& job, const std::string& folder, const Namespace& parent) {
  const std::string own = comparable_location(job.table.metadata->location);
  for (const Namespace& space : job.catalog->list_namespaces(parent)) {
    for (const TableId& id : job.catalog->list_tables(space)) {
      throw_if_stopped(job.stop);
      const MetadataPtr other = id == job.table.id ? nullptr : readable_metadata(*job.catalog, id);
      if (!other) continue;
      for (const std::string& theirs : folders_of(*other)) {
        // A table may itself lie inside another's location, which then is the one that must refuse.
        const bool holds_own = is_within(own, theirs) && own != theirs && is_within(folder, own);
        if (is_within(theirs, folder) || (is_within(folder, theirs) && !holds_own)) {
          refuse(job, folder, std::format("the table {} has files there too", id.to_string()));
        }
      }
    }
    check_tables_under(job, folder, space);
  }
}

/// Whether it is whole, and of another table or of a view. Writers put the UUID near the start.
bool is_foreign_metadata(FileIO& io, const std::string& location, const std::string& uuid) {
  constexpr int64_t kHeadBytes = 256;
  try {
    const auto file = io.open(location);
    if (!uuid.empty() && file->read(0, std::min(kHeadBytes, file->size())).contains(uuid)) {
      return false;
    }
    const std::string bytes = file->read_all();
    std::string scratch;
    const JsonDocument document(bytes.starts_with("\x1f\x8b")
                                    ? decompress(Compression::Gzip, bytes, scratch)
                                    : std::string_view(bytes));
    const std::optional<Json> theirs = document.root().find("table-uuid");
    return theirs ? theirs->as_string() != uuid : document.root().find("view-uuid").has_value();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Io) throw;
    return false;
  }
}

}  // namespace

std::vector<std::string> folders_of(const TableMetadata& metadata) {
  return {comparable_location(metadata.location), comparable_location(metadata.data_folder()),
          comparable_location(metadata.metadata_folder())};
}

void check_has_folder_alone(const Job& job, const std::string& folder,
                            std::span<const FileStatus> listed, const ReachableFiles& own) {
  check_tables_under(job, folder, {});
  const std::vector<std::string> folders = folders_of(*job.table.metadata);
  job.runtime().pool.for_each(listed.size(), [&](size_t i) {
    const std::string& location = listed[i].location;
    const std::string_view name = file_name_of(location);
    if (name == "catalog.db") refuse(job, folder, "a warehouse lies there");
    if (!name.ends_with(".metadata.json") && !name.ends_with(".metadata.json.gz")) return;
    const std::string key = comparable_location(location);
    if (own.files().contains(key)) return;
    throw_if_stopped(job.stop);
    const bool is_in_place = is_within(key, folders[2]) || is_within(key, folders[0] + "/metadata");
    if (!is_in_place ||
        is_foreign_metadata(*job.table.context.io, location, job.table.metadata->uuid)) {
      refuse(job, folder,
             std::format("'{}' is the metadata of another table or of a view; if that was dropped "
                         "and is not wanted, delete its metadata files first",
                         location));
    }
  });
}

}  // namespace serac
