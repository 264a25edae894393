#include "scan/distinct_counts.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "manifest/theta_sketch.h"
#include "scan/snapshot_files.h"
#include "serac/error.h"

namespace serac {

const StatisticsFile* nearest_statistics(const TableMetadata& metadata,
                                         const SnapshotPtr& snapshot) {
  if (metadata.statistics.empty()) return nullptr;
  for (const SnapshotPtr& ancestor : ancestors_of(metadata, snapshot)) {
    const auto file =
        std::ranges::find(metadata.statistics, ancestor->id, &StatisticsFile::snapshot_id);
    if (file != metadata.statistics.end()) return &*file;
  }
  return nullptr;
}

std::map<int32_t, int64_t> distinct_counts(const StatisticsFile& file) {
  std::map<int32_t, int64_t> counts;
  try {
    const JsonDocument document(file.json);
    for (const Json& blob : document.root()["blob-metadata"].items()) {
      const std::vector<Json> fields = blob["fields"].items();
      const std::optional<Json> properties = blob.find("properties");
      const std::optional<Json> text = properties ? properties->find("ndv") : std::nullopt;
      if (blob["type"].as_string() != kThetaBlobType || fields.size() != 1 || !text) continue;
      const int64_t count = parse_integer(text->as_string()).value_or(-1);
      if (count >= 0) counts[fields[0].as_int()] = count;
    }
  } catch (const Error&) {
    return counts;
  }
  return counts;
}

}  // namespace serac
