#include <algorithm>
#include <format>

#include "base/text.h"
#include "catalog/metadata_files.h"
#include "commit/purge.h"
#include "server/routes/names.h"
#include "server/routes/places.h"
#include "server/routes/table_replies.h"

namespace serac::server {
namespace {

bool has_version(const Request& request, std::string_view etag) {
  return std::ranges::any_of(
      split(request.header("if-none-match"), ','),
      [&](const std::string& given) { return trim(given) == "*" || trim(given).ends_with(etag); });
}

Reply load_table(Exchange& exchange) {
  const std::string snapshots = to_lower(exchange.query["snapshots"]);
  if (!snapshots.empty() && snapshots != "all" && snapshots != "refs")
    refuse_as_bad("snapshots must be all or refs");
  Reply reply = table_reply(require_table(exchange, exchange.id), snapshots == "refs");
  if (has_version(exchange.request, reply.headers.at("ETag")))
    return {.status = 304, .headers = std::move(reply.headers)};
  return reply;
}

Reply register_table(Exchange& exchange) {
  const TableId id = id_in_body(exchange);
  const std::string location(exchange.json()["metadata-location"].as_string());
  std::optional<CatalogEntry> replaced;
  if (const auto overwrite = exchange.json().find("overwrite"); overwrite && overwrite->as_bool())
    replaced = exchange.catalog.store()->find(id);
  if (!replaced || replaced->kind != EntryKind::Table)
    require_free_name(exchange, id, EntryKind::Table);
  require_place(exchange, id.space, location);
  MetadataPtr metadata;
  try {
    metadata = read_metadata_file(*exchange.catalog.context().io, location);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Corrupt && error.kind() != ErrorKind::NotFound) throw;
    refuse_as_bad(error.what());
  }
  require_places(exchange, id.space, *metadata);
  return table_reply(exchange.catalog.point_table_at(
      id, replaced ? replaced->metadata_location : "", location, metadata));
}

Reply unregister_table(Exchange& exchange) {
  const auto turn = exchange.catalog.take_turn(exchange.id, exchange.stop);
  const TableState table = require_table(exchange, exchange.id);
  exchange.reply_for_repeats = *table_reply(table).body;
  exchange.catalog.drop_table_at(exchange.id, table.metadata_location);
  return {200, shared_text(exchange.reply_for_repeats)};
}

Reply drop_table(Exchange& exchange) {
  if (!exchange.flag("purgeRequested")) return drop_entry(exchange, EntryKind::Table);
  entry_exists(exchange, EntryKind::Table);
  try {
    purge_table(exchange.catalog, exchange.id);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::NotFound || !exchange.catalog.store()->find(exchange.id)) throw;
    // A 404 would pass for a table that is gone already.
    refuse_as_bad(std::format("{}; drop the table without purging it", error.what()));
  }
  return {};
}

Reply report_metrics(Exchange& exchange) {
  constexpr size_t kMaxLoggedBytes = 16'384;
  const std::string_view type = exchange.json()["report-type"].as_string();
  if (type != "scan-report" && type != "commit-report")
    refuse_as_bad("report-type must be scan-report or commit-report");
  const Json metrics = exchange.json()["metrics"];
  if (!metrics.is_object()) refuse_as_bad("metrics must be an object");
  // Java reports the commit of a table's first rows before it creates the table.
  if (type == "scan-report") entry_exists(exchange, EntryKind::Table);
  const std::string text = metrics.text();
  exchange.log.event(type, {{"table", plain_name(exchange.id)}},
                     text.size() > kMaxLoggedBytes ? "" : text);
  return {};
}

}  // namespace

std::span<const Route> table_routes() {
  static constexpr std::array kRoutes{
      Route{rest::kLoadTable, "loadTable", Need::Read, load_table},
      Route{rest::kTableExists, "tableExists", Need::Read,
            [](Exchange& exchange) { return entry_exists(exchange, EntryKind::Table); }},
      Route{rest::kListTables, "listTables", Need::Own,
            [](Exchange& exchange) { return list_entries(exchange, EntryKind::Table); }},
      Route{rest::kRenameTable, "renameTable", Need::Own,
            [](Exchange& exchange) { return rename_entry(exchange, EntryKind::Table); }},
      Route{rest::kRegisterTable, "registerTable", Need::Write, register_table,
            [](Exchange& exchange) {
              return table_reply(require_table(exchange, id_in_body(exchange)));
            }},
      Route{rest::kUnregisterTable, "unregisterTable", Need::Write, unregister_table},
      Route{rest::kDropTable, "dropTable", Need::Write, drop_table},
      Route{rest::kReportMetrics, "reportMetrics", Need::Read, report_metrics}};
  return kRoutes;
}

}  // namespace serac::server
