#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "commit/snapshot_edit.h"
#include "scan/delete_loader.h"

namespace serac {

/// Deletes the rows in each task's `except`: by position delete files in version 2, and by deletion
/// vectors from version 3. Earlier deletes that the new ones replace go to `edit.removed`. Whatever
/// was written is in `edit.added`, even if it throws.
void write_deletes(const ScanSource& source, DeleteLoader& loader, std::vector<ScanTask> tasks,
                   SnapshotEdit& edit);

/// Rows of a position delete file.
std::shared_ptr<arrow::RecordBatch> position_rows(const std::string& data_file,
                                                  std::span<const int64_t> positions);

}  // namespace serac
