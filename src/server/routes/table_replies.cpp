#include "server/routes/table_replies.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "net/digests.h"
#include "server/routes/names.h"
#include "spec/metadata_json.h"

namespace serac::server {
namespace {

struct RenderedTable {
  std::string metadata_location;
  std::string etag;
  std::string text;
};

std::string render_table(const std::string& metadata_location, const TableMetadata& metadata) {
  JsonWriter out;
  out.begin_object();
  if (!metadata_location.empty()) out.key("metadata-location").string(metadata_location);
  std::string text = metadata_to_json(metadata);
  text.insert(0, out.key("metadata").take()).push_back('}');
  return text;
}

TableMetadata with_only_ref_snapshots(TableMetadata metadata) {
  std::set<int64_t> ids;
  for (const auto& [name, ref] : metadata.refs) ids.insert(ref.snapshot_id);
  metadata.snapshots.erase_if(
      [&](const SnapshotPtr& snapshot) { return !ids.contains(snapshot->id); });
  return metadata;
}

[[noreturn]] void refuse_as_lost(const std::string& location) {
  throw Refusal(404, "NotFoundException", "Failed to open input stream for file: " + location);
}

}  // namespace

TableState require_table(Exchange& exchange, const TableId& id) {
  for (std::string missing;;) {
    const std::optional<CatalogEntry> entry = exchange.catalog.store()->find(id);
    if (!entry || entry->kind != EntryKind::Table) refuse_as_missing(id, EntryKind::Table);
    const std::string& location = entry->metadata_location;
    if (location == missing) refuse_as_lost(location);
    try {
      TableState table = *exchange.catalog.table_at(id, entry);
      // The cache must not hide a loss, where looking costs as little as on a disk.
      if (is_remote(location) || ::access(local_path(location).c_str(), F_OK) == 0 ||
          errno != ENOENT)
        return table;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::NotFound) throw;
    }
    // A later commit may have deleted it just now.
    missing = location;
  }
}

Reply table_reply(const TableState& table, bool only_ref_snapshots) {
  if (table.metadata_location.empty()) return {200, shared_text(render_table("", *table.metadata))};
  ObjectCache& cache = table.context.runtime->cache;
  const std::string key = (only_ref_snapshots ? "refs " : "all ") + plain_name(table.id);
  auto rendered = cache.find<RenderedTable>(key);
  if (!rendered || rendered->metadata_location != table.metadata_location) {
    rendered = std::make_shared<const RenderedTable>(
        table.metadata_location,
        '"' + to_hex(net::sha256(key + table.metadata_location).substr(0, 16)) + '"',
        only_ref_snapshots
            ? render_table(table.metadata_location, with_only_ref_snapshots(*table.metadata))
            : render_table(table.metadata_location, *table.metadata));
    cache.put(key, rendered, rendered->text.capacity());
  }
  return {.status = 200,
          .body = SharedText(rendered, &rendered->text),
          .headers = Properties{{"ETag", rendered->etag}}};
}

}  // namespace serac::server
