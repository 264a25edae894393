#pragma once

#include <cstdint>
#include <vector>

#include "avro/container.h"
#include "datafile/orc/writer.h"
#include "datafile/parquet_write/file_writer.h"
#include "spec/table_metadata.h"
#include "write/file_layout.h"
#include "write/metrics.h"

namespace serac {

/// How files are to be written, by their layout and the table's properties.
struct WritePlan {
  FileLayout layout;
  FileFormat format = FileFormat::Parquet;
  /// Rows are held as its columns, whatever the format.
  ParquetPlan parquet{};
  avro::Codec avro{};
  OrcOptions orc{};
  /// One for each column of `parquet`.
  std::vector<MetricsMode> metrics{};
  /// Whether some columns are encrypted, but not the whole table.
  bool encrypts_columns = false;
  int64_t target_file_bytes = 0;
  int64_t row_group_rows = 0;
  /// Before encoding.
  int64_t row_group_bytes = 0;
};

/// Throws if the schema cannot be stored, or a property has a bad value.
WritePlan plan_write(const TableMetadata& metadata, FileLayout layout);

/// Throws if the table's file format or layout does not go with what it encrypts.
void check_can_encrypt(const TableMetadata& metadata);

/// Throws for a bad value, even of a property that names no column of today.
void check_write_properties(const Properties& properties);

}  // namespace serac
