#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "datafile/parquet_write/chunk_encoder.h"

// Writing a data or delete file, whatever its format: row groups are encoded by themselves, in any
// order, and then laid out in files.

namespace serac {

struct EncodedRowGroup {
  int64_t rows = 0;
  /// One for each stored column. For ORC and Avro they hold only their summary.
  std::vector<EncodedChunk> chunks{};
  /// For ORC and Avro, all columns together.
  std::string body{};

  int64_t bytes() const;
};

/// What a finished file holds.
struct FileContents {
  struct Column {
    /// Avro does not keep columns apart.
    std::optional<int64_t> bytes{};
    ValueSummary summary{};
  };
  int64_t rows = 0;
  int64_t bytes = 0;
  std::vector<int64_t> split_offsets{};
  std::vector<Column> columns{};

  /// Counts its rows and their summaries.
  void add(const EncodedRowGroup& group);
};

class DataFileWriter {
 public:
  virtual ~DataFileWriter() = default;

  virtual void add(EncodedRowGroup group) = 0;
  virtual int64_t bytes() const = 0;
  /// After at least one row group.
  virtual FileContents close() = 0;
};

/// A group with the exact summary of each column, and no body yet.
EncodedRowGroup summarize_rows(std::span<const StoredColumn> columns,
                               std::span<const ShreddedRows> pieces);

}  // namespace serac
