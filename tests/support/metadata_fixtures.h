#pragma once

#include <string>
#include <vector>

#include "catalog/table_state.h"
#include "manifest/manifest.h"

// For tests of metadata alone, whose data files are never read.

namespace serac::test {

/// Describes an empty file, which it creates in the table's data folder.
DataFile placeholder_file(const TableState& table, const std::string& name, int64_t rows,
                          Partition partition = {});

/// The metrics of a long column with no NULLs.
ColumnMetrics long_metrics(int32_t field_id, int64_t rows, int64_t lower, int64_t upper);

/// The live entries of the current snapshot, oldest manifest first.
std::vector<ManifestEntry> live_entries(const TableState& table);

std::string file_name(const std::string& path);

}  // namespace serac::test
