#include "catalog/file_removal.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/properties.h"

namespace serac {

void check_may_delete_files(CatalogBackend& catalog, const TableState& table,
                            std::string_view action) {
  try {
    if (!bool_property(table.metadata->properties, "gc.enabled", true)) {
      fail(ErrorKind::Invalid, "gc.enabled is false, so others may share its files");
    }
    catalog.check_owns_files(table);
  } catch (const Error& error) {
    fail(error.kind(), "cannot {} {}: {}", action, table.id.to_string(),
         std::string_view(error.what()));
  }
}

void remove_files(const Context& context, std::span<const std::string> locations,
                  const std::stop_token& stop) {
  if (locations.empty()) return;
  const size_t most = is_remote(locations[0]) ? 10'000 : 1'000;
  context.runtime->pool.for_each((locations.size() + most - 1) / most, [&](size_t i) {
    throw_if_stopped(stop);
    context.io->remove_many(
        locations.subspan(i * most, std::min(most, locations.size() - i * most)));
  });
}

void remove_superseded_metadata(CatalogBackend& catalog, const TableMetadata& before,
                                const TableState& after) noexcept {
  try {
    const TableMetadata& now = *after.metadata;
    if (!bool_property(now.properties, "write.metadata.delete-after-commit.enabled", false)) return;
    std::vector<std::string> dropped;
    for (const MetadataLogEntry& entry : before.metadata_log) {
      if (entry.location == after.metadata_location ||
          std::ranges::contains(now.metadata_log, entry.location, &MetadataLogEntry::location)) {
        continue;
      }
      dropped.push_back(entry.location);
    }
    if (dropped.empty()) return;
    check_may_delete_files(catalog, after, "delete old metadata of");
    for (const std::string& location : dropped) after.context.io->remove_quietly(location);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the commit stands
  }
}

}  // namespace serac
