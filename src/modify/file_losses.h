#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "commit/snapshot_edit.h"
#include "manifest/deletion_vector.h"
#include "scan/located_rows.h"

namespace serac {

/// The rows that a change takes from one data file.
struct FileLoss {
  /// With all of the file's deletes.
  ScanTask task;
  /// Of live rows. Null for all of them.
  std::shared_ptr<PositionSet> positions{};
};

/// The snapshot that a write to `target` changes, without a filter.
ScanSource source_to_change(TableState table, const WriteTarget& target, std::stop_token stop);

/// The live rows that pass. Opens only the files that metadata cannot decide.
std::vector<FileLoss> find_losses(const ScanSource& source, const Expr& filter);

/// For each file. Opens only those that have equality deletes and lose all their rows.
std::vector<int64_t> count_lost_rows(const ScanSource& source, const std::vector<FileLoss>& losses);

/// Adds to the edit what takes these rows away. A file that keeps none is removed. The others are
/// rewritten or, to merge on read, get deletes. Whatever was written is in `edit.added`, even if it
/// throws.
void apply_losses(const ScanSource& source, std::vector<FileLoss> losses, bool merges_on_read,
                  SnapshotEdit& edit);

/// Calls `action`, and removes the files in `edit.added` if that throws.
template <typename Action>
void or_remove_added(const Context& context, const SnapshotEdit& edit, Action action) {
  try {
    action();
  } catch (...) {
    for (const DataFile& file : edit.added) context.io->remove_quietly(file.path);
    throw;
  }
}

}  // namespace serac
