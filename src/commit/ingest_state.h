#pragma once

#include "spec/table_metadata.h"

// Where ingest keeps its offsets and watermark: in the summary of its snapshots, from which later
// ones inherit them, and in a property for when other engines have expired all of those.

namespace serac {

inline constexpr const char* kIngestState = "serac.ingest";
inline constexpr const char* kWatermark = "serac.watermark";

/// The snapshot or its nearest ancestor that has kIngestState. Null if there is none.
SnapshotPtr snapshot_with_ingest_state(const TableMetadata& metadata, const SnapshotPtr& snapshot);

/// Adds to a new snapshot's summary what its ancestors say.
void inherit_ingest_state(const TableMetadata& metadata, const SnapshotPtr& parent,
                          Properties& summary);

}  // namespace serac
