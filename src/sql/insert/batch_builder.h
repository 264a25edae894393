#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "serac/schema.h"

namespace duckdb {
class DataChunk;
}

namespace serac::sql {

/// Gathers DuckDB's chunks, of the types that to_duckdb() gives, into Arrow batches that a
/// TableWriter need not copy. It refuses values that Iceberg's types lack, such as an infinite
/// date.
class BatchBuilder {
 public:
  /// The fields must outlive this.
  explicit BatchBuilder(std::span<const Field> fields);
  ~BatchBuilder();

  void append(duckdb::DataChunk& chunk);
  int64_t rows() const { return rows_; }
  int64_t bytes() const;
  /// Whether it is time to take() them.
  bool is_full() const { return rows_ >= kFullRows || bytes() >= kFullBytes; }
  /// Starts again with no rows.
  std::shared_ptr<arrow::RecordBatch> take();

 private:
  static constexpr int64_t kFullRows = int64_t{64} * 1024;
  static constexpr int64_t kFullBytes = int64_t{8} << 20;

  class Column;
  std::span<const Field> fields_;
  std::vector<Column> columns_;
  int64_t rows_ = 0;
};

}  // namespace serac::sql
