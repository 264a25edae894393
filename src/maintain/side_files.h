#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "maintain/job.h"
#include "serac/maintenance.h"

// Files that belong to a table and hold none of its rows.

namespace serac {

using WriteBatch = std::function<void(const std::shared_ptr<arrow::RecordBatch>&)>;

/// Writes the rows that `fill` gives to one new file in the folder. Nothing if it gives none.
std::optional<DataFile> write_side_file(const Job& job, const std::string& folder,
                                        FileFormat format, std::vector<Field> columns,
                                        const std::function<void(const WriteBatch&)>& fill);

/// The snapshot that statistics are asked for, with its schema.
TableVersion version_for(const TableMetadata& metadata, const StatisticsOptions& options);

/// Commits an update that names a new file of statistics, and removes the file if that fails.
void commit_statistics(Job& job, const StatisticsFile& file, bool is_of_partitions,
                       std::vector<TableUpdate> new_keys = {});

}  // namespace serac
