#pragma once

#include <cstdint>
#include <map>

#include "spec/table_metadata.h"

namespace serac {

/// The statistics file of the snapshot or of its nearest ancestor that has one. Null if none has.
const StatisticsFile* nearest_statistics(const TableMetadata& metadata,
                                         const SnapshotPtr& snapshot);

/// The estimates that metadata lists for a statistics file, by field id. They are only hints, so
/// whatever is malformed is left out.
std::map<int32_t, int64_t> distinct_counts(const StatisticsFile& file);

}  // namespace serac
