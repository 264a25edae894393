#include "commit/ingest_state.h"

#include "base/error.h"
#include "base/properties.h"
#include "scan/snapshot_files.h"

namespace serac {

namespace {

SnapshotPtr snapshot_with_ingest_state(const TableMetadata& metadata, const SnapshotPtr& snapshot) {
  if (!snapshot || snapshot->summary.contains(kIngestState)) return snapshot;
  for (const SnapshotPtr& ancestor : ancestors_of(metadata, snapshot)) {
    if (ancestor->summary.contains(kIngestState)) return ancestor;
  }
  return nullptr;
}

}  // namespace

HistoryPlace HistoryPlace::parse(const Json& json) {
  return {json["sequence-number"].as_long(), json["timestamp-ms"].as_long()};
}

std::optional<std::string> ingest_state_at(const TableMetadata& metadata,
                                           const SnapshotPtr& snapshot) {
  if (const SnapshotPtr holder = snapshot_with_ingest_state(metadata, snapshot)) {
    return holder->summary.at(kIngestState);
  }
  const std::optional<std::string_view> latest = find_property(metadata.properties, kIngestState);
  if (!snapshot || !latest) return std::string(kNothingIngested);
  const SnapshotPtr oldest = ancestors_of(metadata, snapshot).back();
  const HistoryPlace known_from{oldest->sequence_number, oldest->timestamp_ms};
  try {
    const JsonDocument state(*latest);
    if (known_from < HistoryPlace::parse(state.root()["first"]))
      return std::string(kNothingIngested);
    if (known_from > HistoryPlace::parse(state.root()["last"])) return std::string(*latest);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): damage must not stop writers
  }
  return std::nullopt;
}

void inherit_ingest_state(const TableMetadata& metadata, const SnapshotPtr& parent,
                          Properties& summary) {
  if (!metadata.properties.contains(kIngestState)) return;
  if (const auto state = ingest_state_at(metadata, parent)) summary.emplace(kIngestState, *state);
  const SnapshotPtr holder = snapshot_with_ingest_state(metadata, parent);
  if (holder && holder->summary.contains(kWatermark))
    summary.emplace(kWatermark, holder->summary.at(kWatermark));
}

}  // namespace serac
