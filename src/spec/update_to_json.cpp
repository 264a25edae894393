#include "base/overloaded.h"
#include "spec/metadata_json.h"
#include "spec/schema_json.h"
#include "spec/update_json.h"

namespace serac {
namespace {

void write_numbers(JsonWriter& out, const auto& numbers) {
  out.begin_array();
  for (const int64_t number : numbers) out.number(number);
  out.end_array();
}

}  // namespace

void write_update(JsonWriter& out, const TableUpdate& update) {
  using namespace update;
  const auto start = [&](std::string_view action, std::string_view key) -> JsonWriter& {
    return out.begin_object().key("action").string(action).key(key);
  };
  const Overloaded write{
      [&](const AssignUuid& one) { start("assign-uuid", "uuid").string(one.uuid); },
      [&](const UpgradeFormatVersion& one) {
        start("upgrade-format-version", "format-version").number(one.version);
      },
      [&](const AddSchema& one) { write_schema(start("add-schema", "schema"), one.schema); },
      [&](const SetCurrentSchema& one) { start("set-current-schema", "schema-id").number(one.id); },
      [&](const AddSpec& one) { write_spec(start("add-spec", "spec"), one.spec); },
      [&](const SetDefaultSpec& one) { start("set-default-spec", "spec-id").number(one.id); },
      [&](const AddSortOrder& one) {
        // The server assigns the id, but 0 is kept for no order.
        write_sort_order(
            start("add-sort-order", "sort-order"),
            {one.order.fields.empty() ? 0 : std::max(one.order.id, 1), one.order.fields});
      },
      [&](const SetDefaultSortOrder& one) {
        start("set-default-sort-order", "sort-order-id").number(one.id);
      },
      [&](const AddSnapshot& one) {
        const Snapshot& snapshot = one.snapshot;
        start("add-snapshot", "snapshot")
            .raw(snapshot.json.empty()
                     ? snapshot_to_json(snapshot, snapshot.sequence_number == 0 ? 1 : 2)
                     : snapshot.json);
      },
      [&](const RemoveSnapshots& one) {
        write_numbers(start("remove-snapshots", "snapshot-ids"), one.ids);
      },
      [&](const RemoveSchemas& one) {
        write_numbers(start("remove-schemas", "schema-ids"), one.ids);
      },
      [&](const RemoveSpecs& one) {
        write_numbers(start("remove-partition-specs", "spec-ids"), one.ids);
      },
      [&](const SetStatistics& one) {
        start("set-statistics", "statistics")
            .raw(one.file.json)
            .key("snapshot-id")
            .number(one.file.snapshot_id);
      },
      [&](const SetPartitionStatistics& one) {
        start("set-partition-statistics", "partition-statistics").raw(one.file.json);
      },
      [&](const RemoveStatistics& one) {
        start("remove-statistics", "snapshot-id").number(one.snapshot_id);
      },
      [&](const RemovePartitionStatistics& one) {
        start("remove-partition-statistics", "snapshot-id").number(one.snapshot_id);
      },
      [&](const AddEncryptionKey& one) {
        start("add-encryption-key", "encryption-key").raw(one.key.json);
      },
      [&](const RemoveEncryptionKey& one) {
        start("remove-encryption-key", "key-id").string(one.id);
      },
      [&](const SetRef& one) {
        write_ref_members(start("set-snapshot-ref", "ref-name").string(one.name), one.ref);
      },
      [&](const RemoveRef& one) { start("remove-snapshot-ref", "ref-name").string(one.name); },
      [&](const SetLocation& one) { start("set-location", "location").string(one.location); },
      [&](const SetProperties& one) { start("set-properties", "updates").properties(one.values); },
      [&](const RemoveProperties& one) {
        start("remove-properties", "removals").strings(one.keys);
      }};
  std::visit(write, update);
  out.end_object();
}

void write_requirement(JsonWriter& out, const TableRequirement& requirement) {
  using namespace require;
  const auto write_id = [&](const std::string& name, int32_t id) {
    out.string("assert-" + name).key(name).number(id);
  };
  const Overloaded write{
      [&](const Absent&) { out.string("assert-create"); },
      [&](const Uuid& one) { out.string("assert-table-uuid").key("uuid").string(one.uuid); },
      [&](const RefAt& one) {
        out.string("assert-ref-snapshot-id").key("ref").string(one.name).key("snapshot-id");
        one.snapshot_id ? out.number(*one.snapshot_id) : out.raw("null");
      },
      [&](const LastColumnId& one) { write_id("last-assigned-field-id", one.id); },
      [&](const CurrentSchemaId& one) { write_id("current-schema-id", one.id); },
      [&](const LastPartitionId& one) { write_id("last-assigned-partition-id", one.id); },
      [&](const DefaultSpecId& one) { write_id("default-spec-id", one.id); },
      [&](const DefaultSortOrderId& one) { write_id("default-sort-order-id", one.id); }};
  out.begin_object().key("type");
  std::visit(write, requirement);
  out.end_object();
}

}  // namespace serac
