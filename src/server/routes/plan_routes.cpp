#include <algorithm>
#include <format>

#include "base/text.h"
#include "changelog/appends.h"
#include "scan/file_selector.h"
#include "scan/metadata_columns.h"
#include "scan/snapshot_files.h"
#include "server/routes/names.h"
#include "server/routes/places.h"
#include "server/routes/scan_filter.h"
#include "server/routes/table_replies.h"
#include "server/routes/task_page.h"

namespace serac::server {
namespace {

/// All that it takes to plan a page. Clients hold it as a plan task, so any server can go on.
struct PlanCursor {
  std::string request;
  std::string table_uuid;
  std::optional<int64_t> snapshot_id;
  int32_t schema_id = 0;
  int64_t files_given = 0;

  std::string to_task() const {
    JsonWriter out;
    out.begin_object()
        .key("request")
        .string(request)
        .key("table")
        .string(table_uuid)
        .key("schema")
        .number(schema_id);
    if (snapshot_id) out.key("snapshot").number(*snapshot_id);
    return to_base64(out.key("given").number(files_given).end_object().take());
  }

  static std::optional<PlanCursor> from_task(std::string_view task) {
    try {
      const JsonDocument document(from_base64(task).value_or(""));
      const Json json = document.root();
      return PlanCursor{json.string_at("request"), json.string_at("table"),
                        json.find("snapshot").transform(&Json::as_long), json["schema"].as_int(),
                        json["given"].as_long()};
    } catch (const Error&) {
      return std::nullopt;
    }
  }
};

/// Empty once it is cancelled.
using KnownPlan = std::optional<PlanCursor>;

SnapshotPtr require_snapshot(const TableMetadata& metadata, int64_t id) {
  SnapshotPtr snapshot = metadata.find_snapshot(id);
  if (!snapshot) refuse_as_bad(std::format("the table has no snapshot {}", id));
  return snapshot;
}

PlanCursor first_cursor(const TableMetadata& metadata, const Json& request) {
  const std::optional<Json> at = request.find("snapshot-id");
  const std::optional<Json> end = request.find("end-snapshot-id");
  if (at && end) refuse_as_bad("a plan takes snapshot-id or end-snapshot-id, and not both");
  if (request.find("start-snapshot-id") && !end)
    refuse_as_bad("start-snapshot-id needs end-snapshot-id");
  const SnapshotPtr snapshot = at || end ? require_snapshot(metadata, (at ? at : end)->as_long())
                                         : metadata.current_snapshot();
  PlanCursor cursor{request.text(), metadata.uuid, std::nullopt, metadata.current_schema_id};
  if (!snapshot) return cursor;
  cursor.snapshot_id = snapshot->id;
  if (request.find("use-snapshot-schema").transform(&Json::as_bool).value_or(false))
    cursor.schema_id = snapshot->schema_id.value_or(cursor.schema_id);
  return cursor;
}

/// Those after `start` up to `end`, oldest first.
std::vector<SnapshotPtr> snapshots_between(const TableMetadata& metadata,
                                           std::optional<int64_t> start, const SnapshotPtr& end) {
  std::vector<SnapshotPtr> line = ancestors_of(metadata, end);
  line.erase(std::ranges::find(line, start, &Snapshot::id), line.end());
  if (start && !line.empty() && line.back()->parent_id != start) {
    refuse_as_bad(std::format("snapshot {} is not an ancestor of snapshot {}", *start, end->id));
  }
  std::ranges::reverse(line);
  return line;
}

/// Calls `visit` until it returns false.
void for_each_task(const Exchange& exchange, const TableState& table, const PlanCursor& cursor,
                   const Json& request, const std::function<bool(const ScanTask&)>& visit) {
  const TableMetadata& metadata = *table.metadata;
  const ScanColumns columns{
      metadata.schema(cursor.schema_id), metadata_columns(metadata),
      request.find("case-sensitive").transform(&Json::as_bool).value_or(true)};
  ScanSource source{table, TableVersion{nullptr, &columns.schema}};
  if (const auto filter = request.find("filter"))
    source.filter = filter_from_json(*filter, columns);
  std::vector<int32_t> with_metrics;
  for (const Json& name : request.items_at("stats-fields")) {
    if (const int32_t id = columns.named(name.as_string()).back()->id;
        !std::ranges::contains(with_metrics, id))
      with_metrics.push_back(id);
  }
  if (!cursor.snapshot_id) return;
  source.version.snapshot = require_snapshot(metadata, *cursor.snapshot_id);
  if (request.find("end-snapshot-id")) {
    const auto start = request.find("start-snapshot-id").transform(&Json::as_long);
    const auto snapshots = snapshots_between(metadata, start, source.version.snapshot);
    require_readable_manifests(exchange, table, snapshots);
    const auto tasks = only_appends(source, snapshots).tasks;
    std::ignore = std::ranges::all_of(*tasks, visit);
    return;
  }
  require_readable_manifests(exchange, table, {&source.version.snapshot, 1});
  FileSelector selector(std::move(source), with_metrics);
  while (std::optional<ScanTask> task = selector.next()) {
    for (const int32_t id : with_metrics)
      task->file.metrics.emplace_back(selector.metrics(id)).field_id = id;
    if (!visit(*task)) return;
  }
}

/// Into an object that is open.
void write_page(const Exchange& exchange, JsonWriter& out, const TableState& table,
                PlanCursor cursor) {
  const JsonDocument request(cursor.request);
  TaskPage page(*table.metadata,
                request.root().find("filter").transform(&Json::text).value_or("true"));
  int64_t to_skip = cursor.files_given;
  bool has_more = false;
  try {
    for_each_task(exchange, table, cursor, request.root(), [&](const ScanTask& task) {
      has_more = page.is_full();
      if (!has_more && to_skip-- <= 0) page.add(task);
      return !has_more;
    });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::NotFound)
      throw Refusal(500, "InternalServerError", error.what());
    throw;
  }
  page.write(out);
  cursor.files_given += page.size();
  if (has_more) out.key("plan-tasks").begin_array().string(cursor.to_task()).end_array();
}

Reply plan_scan(Exchange& exchange) {
  if (exchange.body.empty()) exchange.body = "{}";
  const TableState table = require_table(exchange, exchange.id);
  const PlanCursor cursor = first_cursor(*table.metadata, exchange.json());
  const std::string id = exchange.runtime().new_uuid();
  JsonWriter out;
  write_page(exchange,
             out.begin_object().key("status").string("completed").key("plan-id").string(id), table,
             cursor);
  exchange.small_cache.put(table.metadata->uuid + id, std::make_shared<const KnownPlan>(cursor),
                           cursor.request.size() + 256);
  return json_reply(out.end_object());
}

Reply fetch_plan(Exchange& exchange) {
  const TableState table = require_table(exchange, exchange.id);
  const auto plan = exchange.small_cache.find<KnownPlan>(table.metadata->uuid + exchange.plan_id);
  if (!plan)
    throw Refusal(404, "NoSuchPlanIdException", "this server knows no such plan of the table");
  JsonWriter out;
  out.begin_object().key("status").string(*plan ? "completed" : "cancelled");
  if (*plan) write_page(exchange, out, table, **plan);
  return json_reply(out.end_object());
}

/// An unknown plan may be another server's, and holds nothing that needs freeing.
Reply cancel_plan(Exchange& exchange) {
  const std::string key = require_table(exchange, exchange.id).metadata->uuid + exchange.plan_id;
  if (exchange.small_cache.find<KnownPlan>(key))
    exchange.small_cache.put(key, std::make_shared<const KnownPlan>(), 256);
  return {};
}

Reply fetch_tasks(Exchange& exchange) {
  const TableState table = require_table(exchange, exchange.id);
  const std::optional<PlanCursor> cursor =
      PlanCursor::from_task(exchange.json()["plan-task"].as_string());
  if (!cursor || cursor->table_uuid != table.metadata->uuid || cursor->files_given < 0) {
    throw Refusal(404, "NoSuchPlanTaskException", "that is not a plan task of this table");
  }
  JsonWriter out;
  write_page(exchange, out.begin_object(), table, *cursor);
  return json_reply(out.end_object());
}

}  // namespace

std::span<const Route> plan_routes() {
  static constexpr std::array kRoutes{
      Route{rest::kPlanScan, "planTableScan", Need::Read, plan_scan},
      Route{rest::kFetchPlan, "fetchPlanningResult", Need::Read, fetch_plan},
      Route{rest::kCancelPlan, "cancelPlanning", Need::Read, cancel_plan},
      Route{rest::kFetchTasks, "fetchScanTasks", Need::Read, fetch_tasks}};
  return kRoutes;
}

}  // namespace serac::server
