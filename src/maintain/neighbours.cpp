#include "maintain/neighbours.h"

#include <algorithm>
#include <unordered_map>

#include "base/cancellation.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/json.h"
#include "catalog/adopted_folders.h"
#include "catalog/metadata_files.h"
#include "commit/other_tables.h"
#include "crypto/file_key.h"
#include "storage/locations.h"

namespace serac {
namespace {

[[noreturn]] void refuse(const Job& job, std::string_view folder, std::string_view reason) {
  fail(ErrorKind::Invalid, "cannot remove the orphans of {} from '{}': {}", job.name(), folder,
       reason);
}

/// A table that cannot be read is left to the search for its metadata.
void check_other_tables(const Job& job, const std::string& folder) {
  const std::string own = comparable_location(job.table.metadata->location);
  std::string real = resolved_location(folder);
  if (real.empty()) real = folder;
  for_each_other_table(*job.catalog, job.table.id, job.stop, [&](const TableState& other) {
    const std::string name = other.id.to_string();
    for (const std::string& theirs : adopted_folders(other.metadata->properties)) {
      if (is_within(theirs, real) || is_within(real, theirs)) {
        refuse(job, folder, std::format("the table {} has adopted files there", name));
      }
    }
    for (const std::string& theirs : folders_of(*other.metadata)) {
      // A table may itself lie inside another's location, which then is the one that must refuse.
      const bool holds_own = is_within(own, theirs) && own != theirs && is_within(folder, own);
      if (is_within(theirs, folder) || (is_within(folder, theirs) && !holds_own)) {
        refuse(job, folder, std::format("the table {} has files there too", name));
      }
    }
  });
}

/// Whether a version of this table that its log lacks was committed, in another catalog. One that a
/// killed writer left is one step off the log, and is not named as by Hadoop's catalog, which
/// commits by giving that name.
bool is_committed_elsewhere(Json version, std::string_view name, int64_t log_start_ms,
                            const ReachableFiles& own) {
  if (name.starts_with('v')) return version["last-updated-ms"].as_long() >= log_start_ms;
  std::optional<Json> parent;
  if (const std::optional<Json> log = version.find("metadata-log")) {
    for (const Json entry : log->items()) parent = entry;
  }
  return parent && (*parent)["timestamp-ms"].as_long() > log_start_ms &&
         !own.files().contains(comparable_location((*parent)["metadata-file"].as_string()));
}

enum class Owner : uint8_t { Nobody, OtherTable, OtherCatalog };

/// Of a metadata file that the table's log lacks. One that is not whole is nobody's.
Owner owner_of(const Job& job, const FileStatus& status, const ReachableFiles& own) {
  constexpr int64_t kHeadBytes = 256;
  constexpr int64_t kClockSkewMs = 3'600'000;
  const TableMetadata& metadata = *job.table.metadata;
  const std::string& uuid = metadata.uuid;
  const int64_t log_start_ms = metadata.metadata_log.empty()
                                   ? metadata.last_updated_ms
                                   : metadata.metadata_log.front().timestamp_ms;
  try {
    const auto file = job.table.context.io->open_sized(status.location, status.size);
    // Most are old versions, and writers put the UUID near the start.
    if (status.modified_ms < log_start_ms - kClockSkewMs && !uuid.empty() &&
        file->read(0, std::min(kHeadBytes, file->size())).contains(uuid)) {
      return Owner::Nobody;
    }
    const std::string bytes = file->read_all();
    std::string scratch;
    const JsonDocument document(bytes.starts_with("\x1f\x8b")
                                    ? decompress(Compression::Gzip, bytes, scratch)
                                    : std::string_view(bytes));
    const std::optional<Json> theirs = document.root().find("table-uuid");
    if (theirs ? theirs->as_string() != uuid : document.root().find("view-uuid").has_value()) {
      return Owner::OtherTable;
    }
    return is_committed_elsewhere(document.root(), file_name_of(status.location), log_start_ms, own)
               ? Owner::OtherCatalog
               : Owner::Nobody;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Io) throw;
    return Owner::Nobody;
  }
}

}  // namespace

std::vector<std::string> folders_of(const TableMetadata& metadata) {
  return {comparable_location(metadata.location), comparable_location(metadata.data_folder()),
          comparable_location(metadata.metadata_folder())};
}

void check_has_folder_alone(const Job& job, const std::string& folder,
                            std::span<const FileStatus> listed, const ReachableFiles& own) {
  check_other_tables(job, folder);
  check_metadata_is_own(job, folder, listed, own);
}

void check_metadata_is_own(const Job& job, const std::string& folder,
                           std::span<const FileStatus> listed, const ReachableFiles& own) {
  const std::vector<std::string> folders = folders_of(*job.table.metadata);
  job.table.file_pool().for_each(listed.size(), [&](size_t i) {
    const std::string& location = listed[i].location;
    const std::string_view name = file_name_of(location);
    if (name == "catalog.db") refuse(job, folder, "a warehouse lies there");
    if (!is_metadata_name(name)) return;
    const std::string key = comparable_location(location);
    if (own.files().contains(key)) return;
    throw_if_stopped(job.stop);
    const bool is_in_place = is_within(key, folders[2]) || is_within(key, folders[0] + "/metadata");
    const Owner owner = is_in_place ? owner_of(job, listed[i], own) : Owner::OtherTable;
    if (owner == Owner::OtherCatalog) {
      refuse(job, folder,
             std::format("another catalog has committed '{}' to this table", location));
    }
    if (owner == Owner::OtherTable) {
      refuse(job, folder,
             std::format("'{}' is the metadata of another table or of a view; if that was dropped "
                         "and is not wanted, delete its metadata files first",
                         location));
    }
  });
}

namespace {

/// An encrypted file is not a plain table's own, and may be that of a table whose key is missing.
void check_none_is_encrypted(const Job& job, const std::string& folder,
                             std::span<const StoredFile> orphans, const TableId& locked) {
  constexpr int64_t kMagicBytes = 4;
  if (crypto::is_encrypted_whole(job.table.metadata->properties)) return;
  job.table.file_pool().for_each(orphans.size(), [&](size_t i) {
    const StoredFile& file = orphans[i];
    if (file.bytes < kMagicBytes) return;
    const std::string magic =
        job.table.context.io->open_sized(file.location, file.bytes)->read(0, kMagicBytes);
    if (magic != "PARE" && magic != "AGS1") return;
    refuse(job, folder,
           std::format("'{}' is encrypted, and may be a file of {}, whose key is missing",
                       file.location, locked.to_string()));
  });
}

}  // namespace

void check_others_do_not_use(const Job& job, const std::string& folder,
                             std::span<const StoredFile> orphans) {
  std::unordered_multimap<std::string_view, std::string> by_name;
  for (const StoredFile& file : orphans) {
    const std::string_view name = file_name_of(file.location);
    if (!is_metadata_name(name)) by_name.emplace(name, comparable_location(file.location));
  }
  if (by_name.empty()) return;
  for_each_other_table(*job.catalog, job.table.id, job.stop, [&](const TableState& other) {
    const std::optional<ReachableFiles> theirs = readable_files_of(other, job.stop);
    if (!theirs) return check_none_is_encrypted(job, folder, orphans, other.id);
    for (const auto& [key, file] : theirs->files()) {
      for (auto [one, end] = by_name.equal_range(file_name_of(key)); one != end; ++one) {
        const std::string real = resolved_location(key);
        if (key != one->second && (real.empty() || real != resolved_location(one->second)))
          continue;
        refuse(job, folder,
               std::format("the table {} uses '{}'", other.id.to_string(), file.location));
      }
    }
  });
}

}  // namespace serac
