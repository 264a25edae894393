#include <algorithm>
#include <format>
#include <set>

#include "base/text.h"
#include "catalog/metadata_files.h"
#include "server/routes/names.h"
#include "server/routes/places.h"
#include "spec/schema_json.h"
#include "spec/view_metadata.h"

namespace serac::server {
namespace {

ViewState require_view(Exchange& exchange, const TableId& id) {
  std::optional<ViewState> view = exchange.catalog.find_view(id);
  if (!view) refuse_as_missing(id, EntryKind::View);
  return *std::move(view);
}

Reply view_reply(const ViewState& view) {
  JsonWriter out;
  out.begin_object().key("metadata-location").string(view.metadata_location);
  return json_reply(out.key("metadata").raw(view_metadata_to_json(*view.metadata)).end_object());
}

Reply load_view(Exchange& exchange) { return view_reply(require_view(exchange, exchange.id)); }

Reply load_new_view(Exchange& exchange) {
  return view_reply(require_view(exchange, id_in_body(exchange)));
}

Schema checked_schema(const Json& json) {
  Schema schema = schema_from_json(json);
  validate_schema(schema, kLatestFormatVersion);
  return schema;
}

ViewVersion checked_version(const Json& json) {
  ViewVersion version = view_version_from_json(json);
  std::set<std::string> dialects;
  for (const ViewSql& sql : version.sql) {
    if (!dialects.insert(to_lower(sql.dialect)).second) {
      throw Refusal(
          400, "IllegalArgumentException",
          "Invalid view version: Cannot add multiple queries for dialect " + to_lower(sql.dialect));
    }
  }
  return version;
}

/// Applies a request's updates in turn.
class ViewEditor {
 public:
  ViewEditor(const Exchange& exchange, ViewMetadata view)
      : exchange_(exchange), view_(std::move(view)), current_(view_.current_version_id) {}

  void apply(const Json& update) {
    const std::string_view action = update["action"].as_string();
    if (action == "add-schema") {
      last_schema_ = add_view_schema(view_, checked_schema(update["schema"]));
    } else if (action == "add-view-version") {
      add_version(checked_version(update["view-version"]));
    } else if (action == "set-current-view-version") {
      const int32_t id = update["view-version-id"].as_int();
      current_ = id == update::kLastAdded ? last_version_ : id;
    } else if (action == "set-location") {
      view_.location = without_trailing_slashes(update["location"].as_string());
      require_place(exchange_, exchange_.id.space, view_.location);
    } else if (action == "set-properties") {
      const Properties set = update["updates"].as_properties();
      require_folders(exchange_, exchange_.id.space, set);
      for (const auto& [key, value] : set) view_.properties[key] = value;
    } else if (action == "remove-properties") {
      for (const std::string& key : update["removals"].as_strings()) view_.properties.erase(key);
    } else if (action == "assign-uuid") {
      if (update["uuid"].as_string() != view_.uuid) refuse_as_bad("a view cannot get another UUID");
    } else if (action == "upgrade-format-version") {
      if (update["format-version"].as_int() != 1) refuse_as_bad("views have only format version 1");
    } else {
      refuse_as_bad(std::format("a view has no update '{}'", first_code_points(action, 60)));
    }
  }

  ViewMetadata finish() && {
    const auto version = std::ranges::find(view_.versions, current_, &ViewVersion::id);
    if (version == view_.versions.end())
      refuse_as_bad(std::format("the view has no version {}", current_));
    check_keeps_dialects(exchange_.id.to_string(), view_, *version);
    make_version_current(
        view_, current_,
        added_.contains(current_) ? version->timestamp_ms : exchange_.runtime().now_ms());
    return std::move(view_);
  }

 private:
  void add_version(ViewVersion version) {
    if (version.schema_id == update::kLastAdded) version.schema_id = last_schema_;
    if (!std::ranges::contains(view_.schemas, version.schema_id, &Schema::id))
      refuse_as_bad(std::format("the view has no schema {}", version.schema_id));
    const size_t before = view_.versions.size();
    last_version_ = add_view_version(view_, std::move(version));
    if (view_.versions.size() > before) added_.insert(last_version_);
  }

  const Exchange& exchange_;
  ViewMetadata view_;
  int32_t current_;
  int32_t last_schema_ = update::kLastAdded;
  int32_t last_version_ = update::kLastAdded;
  std::set<int32_t> added_;
};

Reply create_view(Exchange& exchange) {
  const Json json = exchange.json();
  const TableId id = id_in_body(exchange);
  require_free_name(exchange, id, EntryKind::View);
  const std::string location(without_trailing_slashes(json.string_at("location")));
  ViewMetadata view{.uuid = exchange.runtime().new_uuid(),
                    .location = location.empty() ? new_location(exchange, id) : location,
                    .properties = json.properties_at("properties")};
  require_place(exchange, id.space, view.location);
  require_folders(exchange, id.space, view.properties);
  set_current_version(view, checked_version(json["view-version"]), checked_schema(json["schema"]));
  return view_reply(exchange.catalog.publish_view(ViewState{id}, view));
}

Reply replace_view(Exchange& exchange) {
  const auto turn = exchange.catalog.take_turn(exchange.id, {});
  const ViewState base = require_view(exchange, exchange.id);
  for (const Json& requirement : exchange.json().items_at("requirements")) {
    if (requirement["type"].as_string() != "assert-view-uuid")
      refuse_as_bad("a view's only requirement is assert-view-uuid");
    if (!equals_ignoring_case(requirement["uuid"].as_string(), base.metadata->uuid)) {
      throw Refusal(
          409, "CommitFailedException",
          "Requirement failed: view UUID does not match: another view has taken its name");
    }
  }
  ViewEditor editor(exchange, *base.metadata);
  for (const Json& update : exchange.json()["updates"].items()) editor.apply(update);
  return view_reply(exchange.catalog.publish_view(base, std::move(editor).finish()));
}

Reply register_view(Exchange& exchange) {
  PointerMove move{id_in_body(exchange), "",
                   std::string(exchange.json()["metadata-location"].as_string())};
  require_free_name(exchange, move.id, EntryKind::View);
  require_place(exchange, move.id.space, move.next);
  try {
    move.view = read_view_file(*exchange.catalog.context().io, move.next);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Corrupt && error.kind() != ErrorKind::NotFound) throw;
    refuse_as_bad(error.what());
  }
  require_place(exchange, move.id.space, move.view->location);
  require_folders(exchange, move.id.space, move.view->properties);
  exchange.catalog.store()->move(EntryKind::View, {&move, 1});
  return view_reply({move.id, move.next, move.view});
}

}  // namespace

std::span<const Route> view_routes() {
  static constexpr std::array kRoutes{
      Route{rest::kLoadView, "loadView", Need::Read, load_view},
      Route{rest::kViewExists, "viewExists", Need::Read,
            [](Exchange& exchange) { return entry_exists(exchange, EntryKind::View); }},
      Route{rest::kListViews, "listViews", Need::Own,
            [](Exchange& exchange) { return list_entries(exchange, EntryKind::View); }},
      Route{rest::kCreateView, "createView", Need::Write, create_view, load_new_view},
      Route{rest::kRegisterView, "registerView", Need::Write, register_view, load_new_view},
      Route{rest::kReplaceView, "replaceView", Need::Write, replace_view, load_view},
      Route{rest::kRenameView, "renameView", Need::Own,
            [](Exchange& exchange) { return rename_entry(exchange, EntryKind::View); }},
      Route{rest::kDropView, "dropView", Need::Write,
            [](Exchange& exchange) { return drop_entry(exchange, EntryKind::View); }}};
  return kRoutes;
}

}  // namespace serac::server
