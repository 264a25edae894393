#include "commit/snapshot_summary.h"

#include <map>
#include <set>

#include "base/properties.h"
#include "base/text.h"
#include "commit/snapshot_edit.h"
#include "serac/version.h"

namespace serac {
namespace {

using Counts = std::map<std::string, int64_t>;

void count(const DataFile& file, Counts& counts) {
  counts["files-size"] += file.content_size.value_or(file.file_size);
  if (file.content == FileContent::Data) {
    ++counts["data-files"];
    counts["records"] += file.record_count;
    return;
  }
  const std::string kind = file.content == FileContent::PositionDeletes ? "position" : "equality";
  ++counts["delete-files"];
  ++counts[file.is_deletion_vector() ? "dvs" : kind + "-delete-files"];
  counts[kind + "-deletes"] += file.record_count;
}

std::string operation(const Counts& added, const Counts& removed) {
  if (removed.empty() && !added.contains("delete-files")) return "append";
  return added.contains("data-files") ? "overwrite" : "delete";
}

}  // namespace

Properties summarize_snapshot(std::span<const DataFile* const> added,
                              std::span<const DataFile> removed, const Snapshot* parent) {
  Counts more;
  Counts fewer;
  std::set<PartitionId> partitions;
  for (const DataFile* file : added) {
    count(*file, more);
    partitions.insert(partition_id(*file));
  }
  for (const DataFile& file : removed) {
    count(file, fewer);
    partitions.insert(partition_id(file));
  }

  Properties summary{{"operation", operation(more, fewer)},
                     {"changed-partition-count", std::to_string(partitions.size())},
                     {"engine-name", "serac"},
                     {"engine-version", std::string(version())}};
  for (const auto& [name, number] : more) summary["added-" + name] = std::to_string(number);
  for (const auto& [name, number] : fewer) {
    const bool is_of_data = name == "data-files" || name == "records";
    summary[(is_of_data ? "deleted-" : "removed-") + name] = std::to_string(number);
  }
  for (const std::string name : {"records", "files-size", "data-files", "delete-files",
                                 "position-deletes", "equality-deletes"}) {
    // A total that the parent lacks, or has wrong, stays unknown.
    const std::string key = "total-" + name;
    const auto before =
        parent == nullptr ? 0 : parse_integer(find_property(parent->summary, key).value_or(""));
    if (before && *before >= fewer[name]) {
      summary[key] = std::to_string(*before - fewer[name] + more[name]);
    }
  }
  return summary;
}

}  // namespace serac
