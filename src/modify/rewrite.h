#pragma once

#include <span>
#include <vector>

#include "scan/scan_plan.h"
#include "write/file_layout.h"

namespace serac {

/// As data_layout(), and from version 3 with _row_id and _last_updated_sequence_number.
FileLayout layout_with_lineage(const TableMetadata& metadata);

/// Copies the rows of each task to files of its own, under the current spec. They keep their
/// lineage and, unless the table has a sort order that their file lacks, their order. Whatever was
/// written is in `added`, even if it throws.
void rewrite_files(const ScanSource& source, std::span<const ScanTask> tasks,
                   std::vector<DataFile>& added);

/// Whether rewrite_groups() leaves the rows as they follow one another, in files that do too.
bool copies_in_order(std::span<const ScanTask> group, const FileLayout& layout);

/// As rewrite_files(), but each group of tasks shares its files, and `added` gets a list for each.
/// A group whose first file has the layout's spec must lie in one partition.
void rewrite_groups(const ScanSource& source, const FileLayout& layout,
                    std::span<const std::span<const ScanTask>> groups, size_t most_at_once,
                    std::vector<std::vector<DataFile>>& added);

}  // namespace serac
