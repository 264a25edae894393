#pragma once

#include <vector>

#include "datafile/compact_arrays.h"
#include "scan/scan_plan.h"

// The columns that every table has beside its own.

namespace serac {

/// _file, _pos, _spec_id, _partition, _row_id and _last_updated_sequence_number. The last two are
/// NULL before version 3. _partition is a string that is NULL where no spec has a field.
std::vector<Field> metadata_columns(const TableMetadata& metadata);
Field metadata_column(const TableMetadata& metadata, int32_t id);

/// These make compact arrays for `rows` of a window that starts at `first_position`.
ArrayDataPtr position_column(int64_t first_position, RowSelection rows);
/// `type` is that of _partition, or has only some of its fields.
ArrayDataPtr partition_column(const TableMetadata& metadata, const Type& type, const DataFile& file,
                              size_t rows);
/// Fills in the NULLs of a lineage column, as the task's file stores it.
ArrayDataPtr inherit_lineage(const Field& column, ArrayDataPtr stored, const ScanTask& task,
                             int64_t first_position, RowSelection rows);

}  // namespace serac
