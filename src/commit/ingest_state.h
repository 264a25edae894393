#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "spec/table_metadata.h"

// Where ingest keeps its offsets and watermark: in the summary of its snapshots, from which later
// ones inherit them, and in a property for when other engines have expired all of those.

namespace serac {

inline constexpr const char* kIngestState = "serac.ingest";
inline constexpr const char* kWatermark = "serac.watermark";

/// A snapshot's place in history. Format version 1 has only the time.
struct HistoryPlace {
  int64_t sequence_number = 0;
  int64_t timestamp_ms = 0;

  static HistoryPlace parse(const Json& json);
  auto operator<=>(const HistoryPlace&) const = default;
};

/// Stands for a snapshot that has no record of any source in it.
inline constexpr std::string_view kNothingIngested = "{}";

/// JSON whose "first" and "last" are the HistoryPlaces of ingest's snapshots, or else
/// kNothingIngested. Nothing if what it was at that snapshot has been lost. The snapshot may be
/// null.
std::optional<std::string> ingest_state_at(const TableMetadata& metadata,
                                           const SnapshotPtr& snapshot);

/// Adds to a new snapshot's summary what its ancestors say.
void inherit_ingest_state(const TableMetadata& metadata, const SnapshotPtr& parent,
                          Properties& summary);

}  // namespace serac
