#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "scan/scan_plan.h"

namespace serac {

inline int64_t stored_bytes(const DataFile& file) {
  return file.content_size.value_or(file.file_size);
}

/// Every delete file of the source's snapshot, whatever its filter.
std::vector<DeleteFile> live_deletes(const ScanSource& source);

/// Those of a task's equality deletes that are newer than its file.
std::vector<const DeleteFile*> equality_deletes_of(const ScanTask& task);

/// Those of `deletes` that apply to none of these files: `old`, and `fresh`, which no position
/// delete can name yet. Only the tasks' files and sequence numbers count.
std::vector<DataFile> needless_deletes(const TableMetadata& metadata,
                                       const std::vector<DeleteFile>& deletes,
                                       std::span<const ScanTask> old,
                                       std::span<const ScanTask> fresh = {});

}  // namespace serac
