#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/evaluator.h"
#include "manifest/manifest.h"
#include "scan/delete_index.h"
#include "scan/task_reader.h"

// Which rows some delete files hit, whether or not others had deleted them.

namespace serac {

/// The delete files that one snapshot added, or those that it removed.
class DeleteReach {
 public:
  /// `manifests` hold the files.
  DeleteReach(const ScanSource& source, std::vector<DeleteFile> files,
              std::span<const ManifestFile* const> manifests);

  /// Sorted: those whose metrics match() asks for.
  const std::vector<int32_t>& key_field_ids() const { return key_field_ids_; }

  /// The task with only these deletes, less equality deletes that its metrics rule out. Its
  /// residual then encloses the rows that those may hit.
  ScanTask match(ScanTask task, const RangeOf& range_of) const;

 private:
  void read_key_ranges(const ScanSource& source, std::span<const ManifestFile* const> manifests);

  std::vector<int32_t> key_field_ids_;
  /// For each equality delete file, by path: a condition that all its keys pass.
  std::map<std::string, Expr> key_ranges_;
  std::optional<DeleteIndex> index_;
};

/// The positions that a task's deletes hit. `positions` reads only _pos. Thread-safe.
PositionSet positions_hit(ScanReading& positions, const ScanTask& task);

}  // namespace serac
