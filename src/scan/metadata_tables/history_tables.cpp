#include <algorithm>
#include <set>
#include <unordered_map>

#include "scan/metadata_tables/metadata_table.h"

// The metadata tables that come from the metadata file alone.

namespace serac {
namespace {

using EmitRows = void (*)(const TableState& table, const EmitRow& emit);

MetadataTable table_of(std::string_view columns, EmitRows emit_rows) {
  return {
      Schema::parse(columns).fields, [emit_rows](const MetadataSource& source) {
        return MetadataRows{.read = [emit_rows, table = source.table](size_t, const EmitRow& emit) {
          emit_rows(table, emit);
        }};
      }};
}

void emit_snapshots(const TableState& table, const EmitRow& emit) {
  for (const SnapshotPtr& snapshot : table.metadata->snapshots) {
    Cell operation;
    std::vector<Cell> summary;
    for (const auto& [key, value] : snapshot->summary) {
      if (key == "operation") {
        operation = value;
      } else {
        summary.insert(summary.end(), {key, value});
      }
    }
    emit({snapshot->timestamp_ms * 1000, snapshot->id, snapshot->parent_id, operation,
          snapshot->manifest_list.empty() ? Cell() : Cell(snapshot->manifest_list),
          snapshot->summary.empty() ? Cell() : Cell::nested(std::move(summary))});
  }
}

void emit_history(const TableState& table, const EmitRow& emit) {
  const TableMetadata& metadata = *table.metadata;
  std::unordered_map<int64_t, std::optional<int64_t>> parents;
  for (const SnapshotPtr& snapshot : metadata.snapshots)
    parents[snapshot->id] = snapshot->parent_id;
  std::set<int64_t> ancestors;
  const SnapshotPtr current = metadata.current_snapshot();
  std::optional<int64_t> id = current ? std::optional(current->id) : std::nullopt;
  while (id && parents.contains(*id) && ancestors.insert(*id).second) id = parents[*id];
  for (const SnapshotLogEntry& entry : metadata.snapshot_log) {
    emit({entry.timestamp_ms * 1000, entry.snapshot_id, parents[entry.snapshot_id],
          int64_t{ancestors.contains(entry.snapshot_id)}});
  }
}

void emit_refs(const TableState& table, const EmitRow& emit) {
  for (const auto& [name, ref] : table.metadata->refs) {
    emit({name, std::string(ref.is_tag ? "TAG" : "BRANCH"), ref.snapshot_id, ref.max_ref_age_ms,
          ref.min_snapshots_to_keep, ref.max_snapshot_age_ms});
  }
}

void emit_metadata_log(const TableState& table, const EmitRow& emit) {
  const TableMetadata& metadata = *table.metadata;
  std::vector<MetadataLogEntry> log = metadata.metadata_log.to_vector();
  log.push_back({metadata.last_updated_ms, table.metadata_location});
  for (const MetadataLogEntry& entry : log) {
    Row row{entry.timestamp_ms * 1000, entry.location, {}, {}, {}};
    const auto latest = std::find_if(
        metadata.snapshot_log.rbegin(), metadata.snapshot_log.rend(),
        [&](const SnapshotLogEntry& change) { return change.timestamp_ms <= entry.timestamp_ms; });
    if (latest != metadata.snapshot_log.rend()) {
      row[2] = latest->snapshot_id;
      if (const SnapshotPtr snapshot = metadata.find_snapshot(latest->snapshot_id)) {
        row[3] = snapshot->schema_id;
        row[4] = snapshot->sequence_number;
      }
    }
    emit(row);
  }
}

}  // namespace

MetadataTable snapshots_table() {
  return table_of(
      "committed_at timestamptz not null, snapshot_id long not null, parent_id long, "
      "operation string, manifest_list string, summary map<string, string not null>",
      emit_snapshots);
}

MetadataTable history_table() {
  return table_of(
      "made_current_at timestamptz not null, snapshot_id long not null, parent_id long, "
      "is_current_ancestor boolean not null",
      emit_history);
}

MetadataTable refs_table() {
  return table_of(
      "name string not null, type string not null, snapshot_id long not null, "
      "max_reference_age_in_ms long, min_snapshots_to_keep int, max_snapshot_age_in_ms long",
      emit_refs);
}

MetadataTable metadata_log_table() {
  return table_of(
      "timestamp timestamptz not null, file string not null, latest_snapshot_id long, "
      "latest_schema_id int, latest_sequence_number long",
      emit_metadata_log);
}

}  // namespace serac
