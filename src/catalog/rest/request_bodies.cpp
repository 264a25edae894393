#include "catalog/rest/request_bodies.h"

#include <algorithm>
#include <set>

#include "base/overloaded.h"
#include "base/properties.h"
#include "catalog/rest/rest_session.h"
#include "spec/metadata_json.h"
#include "spec/schema_json.h"
#include "spec/update_json.h"
#include "spec/view_metadata.h"

namespace serac::rest {
namespace {

/// The protocol cannot ask for a metadata file, so it asks for the ids that the updates rely on.
std::vector<TableRequirement> all_requirements(const TableCommit& commit) {
  std::vector<TableRequirement> needs = commit.requirements;
  if (const TableMetadata* base = commit.base.get()) {
    needs.insert(needs.end(), {require::CurrentSchemaId{base->current_schema_id},
                               require::LastColumnId{base->last_column_id},
                               require::DefaultSpecId{base->default_spec_id},
                               require::LastPartitionId{base->last_partition_id},
                               require::DefaultSortOrderId{base->default_sort_order_id}});
    // The oldest tables have none, and a server refuses an empty one.
    if (base->uuid.empty())
      std::erase_if(needs, [](auto& need) { return std::holds_alternative<require::Uuid>(need); });
  }
  return needs;
}

/// To Java's server, a schema, spec or order that the table has already is not "the last added", so
/// those go by their ids.
std::vector<TableUpdate> explicit_updates(const TableCommit& commit) {
  using update::kLastAdded;
  std::vector<TableUpdate> updates = commit.updates;
  if (!commit.base) return updates;
  int32_t schema = kLastAdded;
  int32_t spec = kLastAdded;
  int32_t order = kLastAdded;
  const auto id_among = [](const auto& known, const auto& fields) {
    const auto found =
        std::ranges::find_if(known, [&](const auto& one) { return one.fields == fields; });
    return found == known.end() ? kLastAdded : found->id;
  };
  const auto name = [](int32_t& id, int32_t known) { id = id == kLastAdded ? known : id; };
  const Overloaded visit{
      [&](update::AddSchema& add) {
        schema = kLastAdded;
        for (const auto& old : commit.base->schemas) {
          if (old->fields == add.schema.fields &&
              old->identifier_field_ids == add.schema.identifier_field_ids)
            schema = old->id;
        }
      },
      [&](update::AddSpec& add) { spec = id_among(commit.base->specs, add.spec.fields); },
      [&](update::AddSortOrder& add) {
        order = id_among(commit.base->sort_orders, add.order.fields);
      },
      [&](update::SetCurrentSchema& set) { name(set.id, schema); },
      [&](update::SetDefaultSpec& set) { name(set.id, spec); },
      [&](update::SetDefaultSortOrder& set) { name(set.id, order); },
      [](auto&) {}};
  for (TableUpdate& update : updates) std::visit(visit, update);
  return updates;
}

}  // namespace

std::string staged_creation_body(const TableId& id, const TableMetadata& draft) {
  Properties properties = draft.properties;
  properties["format-version"] = std::to_string(draft.format_version);
  JsonWriter out;
  out.begin_object().key("name").string(id.name).key("stage-create").boolean(true);
  if (!draft.location.empty()) out.key("location").string(draft.location);
  write_schema(out.key("schema"), draft.schema());
  write_spec(out.key("partition-spec"), draft.spec());
  write_sort_order(out.key("write-order"), draft.sort_order());
  return out.key("properties").properties(properties).end_object().take();
}

std::string commit_body(const TableCommit& commit) {
  JsonWriter out;
  write_table_id(out.begin_object().key("identifier"), commit.id);
  std::set<std::string> written;
  out.key("requirements").begin_array();
  for (const TableRequirement& need : all_requirements(commit)) {
    JsonWriter one;
    write_requirement(one, need);
    if (const auto [text, is_new] = written.insert(one.take()); is_new) out.raw(*text);
  }
  out.end_array().key("updates").begin_array();
  for (const TableUpdate& update : explicit_updates(commit)) write_update(out, update);
  return out.end_array().end_object().take();
}

std::string transaction_body(std::span<const TableCommit> commits) {
  JsonWriter out;
  out.begin_object().key("table-changes").begin_array();
  for (const TableCommit& commit : commits) out.raw(commit_body(commit));
  return out.end_array().end_object().take();
}

std::string rename_body(const TableId& id, const TableId& new_id) {
  JsonWriter out;
  write_table_id(out.begin_object().key("source"), id);
  write_table_id(out.key("destination"), new_id);
  return out.end_object().take();
}

std::string view_creation_body(const TableId& id, const ViewMetadata& view) {
  JsonWriter out;
  out.begin_object().key("name").string(id.name);
  if (!view.location.empty()) out.key("location").string(view.location);
  write_schema(out.key("schema"), view.schema());
  write_view_version(out.key("view-version"), view.version());
  return out.key("properties").properties(view.properties).end_object().take();
}

std::string view_commit_body(const ViewState& base, const ViewMetadata& next) {
  JsonWriter out;
  const auto begin_update = [&](std::string_view action) -> JsonWriter& {
    return out.begin_object().key("action").string(action);
  };
  write_table_id(out.begin_object().key("identifier"), base.id);
  out.key("requirements").begin_array().begin_object().key("type").string("assert-view-uuid");
  out.key("uuid").string(base.metadata->uuid).end_object().end_array().key("updates").begin_array();

  // Only those that change, so that another writer's others stay.
  Properties set = next.properties;
  std::erase_if(set, [&](const auto& one) {
    return find_property(base.metadata->properties, one.first) == one.second;
  });
  const std::vector<std::string> unset = keys_only_in(base.metadata->properties, next.properties);
  if (!set.empty()) begin_update("set-properties").key("updates").properties(set).end_object();
  if (!unset.empty()) begin_update("remove-properties").key("removals").strings(unset).end_object();

  const auto make_current = [&](int32_t id) {
    begin_update("set-current-view-version").key("view-version-id").number(id).end_object();
  };
  if (!std::ranges::contains(base.metadata->versions, next.current_version_id, &ViewVersion::id)) {
    ViewVersion version = next.version();
    if (!std::ranges::contains(base.metadata->schemas, version.schema_id, &Schema::id)) {
      write_schema(begin_update("add-schema").key("schema"), next.schema());
      out.end_object();
      version.schema_id = update::kLastAdded;
    }
    write_view_version(begin_update("add-view-version").key("view-version"), version);
    out.end_object();
    make_current(update::kLastAdded);
  } else if (next.current_version_id != base.metadata->current_version_id) {
    make_current(next.current_version_id);
  }
  return out.end_array().end_object().take();
}

}  // namespace serac::rest
