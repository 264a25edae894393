#include "commit/snapshot_summary.h"

#include <set>

#include "base/properties.h"
#include "base/text.h"
#include "serac/version.h"

namespace serac {

Properties summarize_additions(std::span<const DataFile> files, const Snapshot* parent) {
  std::map<std::string, int64_t> added;
  std::set<std::pair<int32_t, std::string>> partitions;
  for (const DataFile& file : files) {
    partitions.emplace(file.spec_id, partition_key(file.partition));
    added["files-size"] += file.content_size.value_or(file.file_size);
    if (file.content == FileContent::Data) {
      ++added["data-files"];
      added["records"] += file.record_count;
      continue;
    }
    const std::string kind = file.content == FileContent::PositionDeletes ? "position" : "equality";
    ++added["delete-files"];
    ++added[file.is_deletion_vector() ? "dvs" : kind + "-delete-files"];
    added[kind + "-deletes"] += file.record_count;
  }

  Properties summary{{"operation", !added.contains("delete-files") ? "append"
                                   : added.contains("data-files")  ? "overwrite"
                                                                   : "delete"},
                     {"changed-partition-count", std::to_string(partitions.size())},
                     {"engine-name", "serac"},
                     {"engine-version", std::string(version())}};
  for (const auto& [name, count] : added) summary["added-" + name] = std::to_string(count);
  for (const std::string name : {"records", "files-size", "data-files", "delete-files",
                                 "position-deletes", "equality-deletes"}) {
    // A total that the parent lacks stays unknown.
    const std::string key = "total-" + name;
    const auto before =
        parent == nullptr ? 0 : parse_integer(find_property(parent->summary, key).value_or(""));
    if (before) summary[key] = std::to_string(*before + added[name]);
  }
  return summary;
}

}  // namespace serac
