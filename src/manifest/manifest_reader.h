#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "manifest/manifest.h"
#include "spec/table_metadata.h"
#include "storage/file_io.h"

namespace serac {

/// The columns whose metrics to decode. Nothing means all, and their sizes and split offsets too.
using MetricsSelection = std::optional<std::vector<int32_t>>;

/// Visits each entry, deleted ones too. The entry is reused, so copy what should last. With a
/// selection, its metrics are exactly those columns', in that order, without bounds that may be
/// wrong.
void read_manifest(FileIO& io, const TableMetadata& metadata, const ManifestFile& manifest,
                   const MetricsSelection& selection,
                   const std::function<void(const ManifestEntry&)>& visit);

/// What the header of a manifest says, for version 1 snapshots that have no manifest list.
ManifestFile describe_manifest(FileIO& io, const std::string& path, int64_t snapshot_id);

}  // namespace serac
