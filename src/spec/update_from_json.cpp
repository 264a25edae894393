#include "base/error.h"
#include "base/text.h"
#include "spec/metadata_json.h"
#include "spec/schema_json.h"
#include "spec/update_json.h"

namespace serac {
namespace {

template <typename Read>
auto read_each(const Json& list, Read read) {
  std::vector<std::invoke_result_t<Read, const Json&>> values;
  for (const Json& item : list.items()) values.push_back(std::invoke(read, item));
  return values;
}

}  // namespace

TableUpdate update_from_json(const Json& json) {
  using namespace update;
  const std::string_view action = json["action"].as_string();
  const auto text = [&](std::string_view key) { return std::string(json[key].as_string()); };
  if (action == "add-snapshot") return AddSnapshot{*snapshot_from_json(json["snapshot"])};
  if (action == "set-snapshot-ref") return SetRef{text("ref-name"), ref_from_json(json)};
  if (action == "remove-snapshot-ref") return RemoveRef{text("ref-name")};
  if (action == "assign-uuid") return AssignUuid{text("uuid")};
  if (action == "upgrade-format-version")
    return UpgradeFormatVersion{json["format-version"].as_int()};
  if (action == "add-schema") return AddSchema{schema_from_json(json["schema"])};
  if (action == "set-current-schema") return SetCurrentSchema{json["schema-id"].as_int()};
  if (action == "add-spec") return AddSpec{spec_from_json(0, json["spec"]["fields"])};
  if (action == "set-default-spec") return SetDefaultSpec{json["spec-id"].as_int()};
  if (action == "add-sort-order") return AddSortOrder{sort_order_from_json(json["sort-order"])};
  if (action == "set-default-sort-order")
    return SetDefaultSortOrder{json["sort-order-id"].as_int()};
  if (action == "remove-snapshots")
    return RemoveSnapshots{read_each(json["snapshot-ids"], snapshot_id_of)};
  if (action == "remove-schemas")
    return RemoveSchemas{read_each(json["schema-ids"], &Json::as_int)};
  if (action == "remove-partition-specs")
    return RemoveSpecs{read_each(json["spec-ids"], &Json::as_int)};
  if (action == "set-statistics") return SetStatistics{statistics_from_json(json["statistics"])};
  if (action == "set-partition-statistics") {
    return SetPartitionStatistics{statistics_from_json(json["partition-statistics"])};
  }
  if (action == "remove-statistics") return RemoveStatistics{snapshot_id_of(json["snapshot-id"])};
  if (action == "remove-partition-statistics")
    return RemovePartitionStatistics{snapshot_id_of(json["snapshot-id"])};
  if (action == "add-encryption-key") {
    const Json key = json["encryption-key"];
    key["encrypted-key-metadata"].as_string();
    return AddEncryptionKey{encrypted_key_from_json(key)};
  }
  if (action == "remove-encryption-key") return RemoveEncryptionKey{text("key-id")};
  if (action == "set-location") return SetLocation{text("location")};
  // Java's first clients called these two members "updated" and "removed".
  if (action == "set-properties")
    return SetProperties{json[json.find("updated") ? "updated" : "updates"].as_properties()};
  if (action == "remove-properties")
    return RemoveProperties{json[json.find("removed") ? "removed" : "removals"].as_strings()};
  fail(ErrorKind::Invalid, "there is no update '{}'", first_code_points(action, 60));
}

TableRequirement requirement_from_json(const Json& json) {
  using namespace require;
  const std::string_view type = json["type"].as_string();
  const auto id = [&] { return json[type.substr(type.find('-') + 1)].as_int(); };
  if (type == "assert-create") return Absent{};
  if (type == "assert-table-uuid") return Uuid{std::string(json["uuid"].as_string())};
  if (type == "assert-ref-snapshot-id") {
    return RefAt{std::string(json["ref"].as_string()),
                 json.find("snapshot-id").transform(snapshot_id_of)};
  }
  if (type == "assert-last-assigned-field-id") return LastColumnId{id()};
  if (type == "assert-current-schema-id") return CurrentSchemaId{id()};
  if (type == "assert-last-assigned-partition-id") return LastPartitionId{id()};
  if (type == "assert-default-spec-id") return DefaultSpecId{id()};
  if (type == "assert-default-sort-order-id") return DefaultSortOrderId{id()};
  fail(ErrorKind::Invalid, "there is no requirement '{}'", first_code_points(type, 60));
}

}  // namespace serac
