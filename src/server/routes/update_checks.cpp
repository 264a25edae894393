#include "server/routes/update_checks.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/overloaded.h"
#include "base/properties.h"
#include "base/text.h"
#include "server/routes/route.h"
#include "spec/unified_partition.h"
#include "spec/update_json.h"

namespace serac::server {
namespace {

/// A table's last-updated-ms never goes back, so one wild clock would mark it for good.
constexpr int32_t kLastUnreservedFieldId = 2147483447;
constexpr int64_t kMaxClockLeadMs = 3'600'000;

void check_snapshot(Snapshot& snapshot, const Json& json, int64_t now_ms) {
  const auto operation = find_property(snapshot.summary, "operation");
  if (operation &&
      !std::ranges::contains(std::array{"append", "replace", "overwrite", "delete"}, *operation)) {
    fail(ErrorKind::Invalid, "a snapshot's operation must be append, replace, overwrite or delete");
  }
  if (snapshot.timestamp_ms > now_ms + kMaxClockLeadMs)
    fail(ErrorKind::Invalid, "the snapshot's time is over an hour ahead of the server's clock");
  const int64_t first = snapshot.first_row_id.value_or(0);
  const int64_t added = snapshot.added_rows.value_or(0);
  if (snapshot.sequence_number < 0 || first < 0 || added < 0 || added > INT64_MAX - first) {
    fail(ErrorKind::Invalid,
         "a snapshot's sequence number and row ids must lie between 0 and 2^63");
  }
  // Java takes a null member for a bad value.
  JsonWriter out;
  out.begin_object();
  for (const auto& [key, value] : json.members()) {
    if (!value.is_null()) out.key(key).raw(value.text());
  }
  snapshot.json = out.end_object().take();
}

void check_ref(const SnapshotRef& ref) {
  if (ref.min_snapshots_to_keep.value_or(1) < 1 || ref.max_snapshot_age_ms.value_or(1) < 1 ||
      ref.max_ref_age_ms.value_or(1) < 1) {
    fail(ErrorKind::Invalid, "a ref's limits must be above 0");
  }
  if (ref.is_tag && (ref.min_snapshots_to_keep || ref.max_snapshot_age_ms))
    fail(ErrorKind::Invalid, "a tag's only limit is max-ref-age-ms");
}

void check_statistics(const Json& json) {
  json["file-size-in-bytes"].as_long();
  json["file-footer-size-in-bytes"].as_long();
  for (const Json& blob : json["blob-metadata"].items()) {
    blob["type"].as_string();
    blob["snapshot-id"].as_long();
    blob["sequence-number"].as_long();
    blob.properties_at("properties");
    for (const Json& id : blob["fields"].items()) id.as_int();
  }
}

/// Empty if there is none. Old specs count too.
std::string fault_in_specs(const TableMetadata& metadata) {
  std::map<std::string, int32_t> columns;
  for_each_field(metadata.schema().fields,
                 [&](auto path) { columns[full_name(path)] = path.back()->id; });
  if (metadata.format_version > 1 && !reused_partition_ids(metadata).empty()) {
    return "a partition field cannot take the id of another in an older spec";
  }
  for (const PartitionSpec& spec : metadata.specs) {
    std::set<std::string> names{""};
    std::set<int32_t> ids;
    for (const PartitionField& field : spec.fields) {
      if (!names.insert(field.name).second || !ids.insert(field.field_id).second)
        return "each partition field needs a name and an id of its own";
      if (metadata.format_version == 1 &&
          field.field_id != kFirstPartitionFieldId + std::ssize(ids) - 1) {
        return "in format version 1, partition fields have the ids 1000, 1001 and so on";
      }
      const auto namesake = columns.find(field.name);
      if (namesake != columns.end() && namesake->second != field.source_id &&
          find_field(metadata.schema().fields, field.source_id) != nullptr) {
        return std::format("'{}' would name both a column and a partition field of another column",
                           field.name);
      }
    }
  }
  return {};
}

/// The protocol has no requirement that says that no ref is new, so an expiry could take a snapshot
/// that was tagged since it looked.
void check_keeps_refs(const TableCommit& commit, const TableMetadata& base) {
  std::set<int64_t> removed;
  std::set<std::string> changed;
  const Overloaded note{[&](const update::RemoveSnapshots& update) {
                          removed.insert(update.ids.begin(), update.ids.end());
                        },
                        [&](const update::RemoveRef& update) { changed.insert(update.name); },
                        [&](const update::SetRef& update) { changed.insert(update.name); },
                        [](const auto&) {}};
  for (const TableUpdate& update : commit.updates) std::visit(note, update);
  for (const auto& [name, ref] : base.refs) {
    if (removed.contains(ref.snapshot_id) && !changed.contains(name)) {
      fail(ErrorKind::Conflict, "snapshot {} cannot be removed, since '{}' is at it",
           ref.snapshot_id, name);
    }
  }
}

}  // namespace

TableUpdate checked_update(const Json& json, int64_t now_ms) {
  TableUpdate update = update_from_json(json);
  const Overloaded check{
      [&](update::AddSnapshot& added) { check_snapshot(added.snapshot, json["snapshot"], now_ms); },
      [](update::AddSchema& added) {
        if (highest_field_id(added.schema) <= kLastUnreservedFieldId) return;
        fail(ErrorKind::Invalid, "field ids above {} are reserved", kLastUnreservedFieldId);
      },
      [](update::SetRef& set) { check_ref(set.ref); },
      [&](update::SetStatistics&) { check_statistics(json["statistics"]); },
      [&](update::SetPartitionStatistics&) {
        json["partition-statistics"]["file-size-in-bytes"].as_long();
      },
      [&](update::AddEncryptionKey&) {
        if (!from_base64(json["encryption-key"]["encrypted-key-metadata"].as_string()))
          fail(ErrorKind::Invalid, "encrypted-key-metadata must be base64");
      },
      [](update::AssignUuid& assigned) {
        if (!is_uuid(assigned.uuid)) fail(ErrorKind::Invalid, "assign-uuid takes a UUID");
      },
      [](auto&) {}};
  std::visit(check, update);
  return update;
}

void check_fits(const TableCommit& commit, const TableMetadata* base) {
  if (base != nullptr) check_keeps_refs(commit, *base);
  int version = base == nullptr ? kDefaultFormatVersion : base->format_version;
  bool changes_layout = false;
  const Overloaded check{
      [&](const update::UpgradeFormatVersion& upgrade) { version = upgrade.version; },
      [&](const update::AssignUuid& assigned) {
        if (base != nullptr && !base->uuid.empty() &&
            !equals_ignoring_case(assigned.uuid, base->uuid))
          fail(ErrorKind::Invalid, "a table cannot get another UUID");
      },
      [&](const update::AddSnapshot& added) {
        if (version == 1 && added.snapshot.sequence_number != 0)
          fail(ErrorKind::Invalid, "a snapshot of format version 1 has no sequence number");
        if (version > 1 && (added.snapshot.manifest_list.empty() ||
                            !added.snapshot.summary.contains("operation"))) {
          fail(ErrorKind::Invalid,
               "from format version 2, a snapshot needs a manifest-list and an operation");
        }
      },
      [&](const update::SetCurrentSchema&) { changes_layout = true; },
      [&](const update::AddSpec&) { changes_layout = true; },
      [](const auto&) {}};
  for (const TableUpdate& update : commit.updates) std::visit(check, update);
  // A table that has a fault already must stay open to repair.
  if (!changes_layout || (base != nullptr && !fault_in_specs(*base).empty())) return;
  if (const std::string fault = fault_in_specs(apply_updates(base, "", commit.updates, 0));
      !fault.empty())
    fail(ErrorKind::Invalid, "{}", fault);
}

}  // namespace serac::server
