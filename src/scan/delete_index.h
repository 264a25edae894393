#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "scan/scan_plan.h"

namespace serac {

/// Finds the delete files that apply to a data file, at a cost that grows with the answer and not
/// with their number.
class DeleteIndex {
 public:
  DeleteIndex(const TableMetadata& metadata, std::vector<DeleteFile> files);

  /// Fills in the task's deletes. Those that name only its file have a referenced_data_file.
  void match(ScanTask& task) const;

 private:
  /// A position delete file, with the range of paths that it may name.
  struct PathRange {
    std::string lower;
    std::string upper;
    /// The highest `upper` in the subtree of which this is the root, the list being a search tree.
    std::string subtree_upper;
    DeleteFilePtr file;
  };
  struct OfPartition {
    /// By `lower`.
    std::vector<PathRange> positions;
    std::shared_ptr<EqualityDeletes> equalities;
  };

  void add(const TableMetadata& metadata, DeleteFile file);
  static void link(std::span<PathRange> ranges);
  static void find_covering(std::span<const PathRange> ranges, ScanTask& task);
  /// Returns whether it found a deletion vector.
  bool match_by_path(const std::string& partition, ScanTask& task) const;

  std::unordered_map<std::string, std::vector<DeleteFilePtr>> by_path_;
  std::unordered_map<std::string, OfPartition> by_partition_;
  std::shared_ptr<EqualityDeletes> table_wide_;
};

}  // namespace serac
