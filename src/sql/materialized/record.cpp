#include "sql/materialized/record.h"

#include <algorithm>
#include <format>

#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "base/text.h"
#include "scan/snapshot_files.h"
#include "sql/types.h"

namespace serac::sql {
namespace {

/// Why the record does not describe what the query reads now, whatever the rows. Empty if it does.
std::string redefinition(const Record& then, const Record& now) {
  if (then.definition_digest != now.definition_digest) return "its definition has changed";
  for (const auto& [name, digest] : now.views) {
    if (find_property(then.views, name) != digest) return "the view " + name + " has changed";
  }
  if (then.views != now.views || then.sources.size() != now.sources.size()) {
    return "its query reads other tables than before";
  }
  for (size_t i = 0; i < now.sources.size(); ++i) {
    const Record::Table& source = now.sources[i];
    if (source.uuid != then.sources[i].uuid) return source.name + " is another table than before";
    if (source.column_digest != then.sources[i].column_digest) {
      return std::format("the columns that it reads of {} have changed", source.name);
    }
  }
  return {};
}

}  // namespace

Record Record::of(const Definition& definition, const Inputs& inputs) {
  Record record{digest_of(JsonWriter().properties(definition.as_properties()).take())};
  record.views = inputs.views;
  for (const Source& source : inputs.sources) {
    const Relation& relation = source.relation;
    record.sources.emplace_back(relation.name(), relation.table.metadata->uuid,
                                id_of(relation.version.snapshot), source.column_digest());
  }
  return record;
}

std::optional<Record> Record::read(const TableMetadata& result) try {
  const JsonDocument document(find_property(result.properties, kRecordProperty).value_or(""));
  const Json root = document.root();
  Record record{.definition_digest = root.string_at("definition"),
                .views = root.properties_at("views"),
                .result_snapshot_id = root.find_long("result-snapshot-id"),
                .result_field_ids = root.string_at("result-field-ids"),
                .tallies = root.find("tallies").transform(&Json::text).value_or("")};
  for (const Json& source : root.items_at("sources")) {
    record.sources.emplace_back(source.string_at("table"), source.string_at("uuid"),
                                source.find_long("snapshot-id"), source.string_at("columns"));
  }
  return record;
} catch (const Error&) {
  return std::nullopt;
}

void Record::describe(const TableMetadata& result) {
  result_snapshot_id = id_of(result.current_snapshot());
  result_field_ids = field_ids_of(result);
}

std::string Record::to_json() const {
  JsonWriter json;
  json.begin_object().key("sources").begin_array();
  for (const Table& source : sources) {
    json.begin_object().key("table").string(source.name).key("uuid").string(source.uuid);
    if (source.snapshot_id) json.key("snapshot-id").number(*source.snapshot_id);
    json.key("columns").string(source.column_digest).end_object();
  }
  json.end_array().key("views").properties(views).key("definition").string(definition_digest);
  if (result_snapshot_id) json.key("result-snapshot-id").number(*result_snapshot_id);
  json.key("result-field-ids").string(result_field_ids);
  if (!tallies.empty()) json.key("tallies").raw(tallies);
  return json.end_object().take();
}

std::optional<int64_t> id_of(const SnapshotPtr& snapshot) {
  return snapshot ? std::optional(snapshot->id) : std::nullopt;
}

std::string field_ids_of(const TableMetadata& result) {
  std::string text;
  for (const Field& field : result.schema().fields) append_field_ids(text, field);
  return text.erase(0, 1);
}

bool has_rows_of(const TableMetadata& metadata, const SnapshotPtr& last,
                 std::optional<int64_t> id) {
  if (id_of(last) == id) return true;
  for (const SnapshotPtr& snapshot : ancestors_of(metadata, last)) {
    if (operation_of(*snapshot) != "replace") return false;
    // Some writers drop the id of a parent that has expired, so its absence proves nothing.
    if (id && snapshot->parent_id == id) return true;
  }
  return false;
}

Staleness compare_with_record(const TableMetadata& result, const Definition& definition,
                              const Inputs& inputs) {
  using Kind = Staleness::Kind;
  const std::optional<Record> record = Record::read(result);
  if (!record) return {Kind::Invalid, "the record of its last refresh is missing"};
  if (std::string reason = redefinition(*record, Record::of(definition, inputs)); !reason.empty()) {
    return {Kind::Invalid, std::move(reason)};
  }
  if (!has_columns(result, inputs.columns)) {
    return {Kind::Invalid, "its columns are not those of its query"};
  }
  if (field_ids_of(result) != record->result_field_ids) {
    return {Kind::Invalid, "its columns are not those that its last refresh wrote"};
  }
  if (!has_rows_of(result, result.current_snapshot(), record->result_snapshot_id)) {
    return {Kind::Invalid, "its rows may have been changed by something other than a refresh"};
  }
  std::vector<std::string> changed;
  for (size_t i = 0; i < inputs.sources.size(); ++i) {
    const Relation& source = inputs.sources[i].relation;
    const bool is_same = has_rows_of(*source.table.metadata, source.version.snapshot,
                                     record->sources[i].snapshot_id);
    if (!is_same && !std::ranges::contains(changed, source.name())) {
      changed.push_back(source.name());
    }
  }
  if (!changed.empty()) {
    return {Kind::Behind,
            std::format("{} {} changed", join(changed, ", "), changed.size() > 1 ? "have" : "has")};
  }
  return inputs.untracked.empty() ? Staleness()
                                  : Staleness{Kind::Unknown, "it depends on " + inputs.untracked};
}

bool has_columns(const TableMetadata& result, const Columns& columns) {
  const auto alike = [](const Field& own, const Field& wanted) {
    return own.name == wanted.name && to_duckdb(own.type) == to_duckdb(wanted.type);
  };
  return std::ranges::equal(result.schema().fields, to_iceberg(columns.names, columns.types).fields,
                            alike);
}

}  // namespace serac::sql
