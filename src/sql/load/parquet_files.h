#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/engine.h"
#include "text/source_file.h"

namespace serac {
class TableWriter;
}

namespace serac::sql {

/// By its content. Throws for a file that has only the name of one.
bool is_parquet(const text::SourceFile& file);

/// The Parquet files of a load.
class ParquetFiles {
 public:
  /// Reads their footers.
  ParquetFiles(Engine& engine, std::vector<text::SourceFile> files);

  /// These columns, merged with those of each file as merge_fields() does.
  std::vector<Field> merged_fields(std::vector<Field> fields = {}) const;

  bool empty() const { return files_.empty(); }
  /// Throws if a file has a column that the table lacks.
  void check_columns(const Schema& schema) const;

  /// Whether DuckDB gives each value unchanged, in its column's type.
  bool engine_reads_exactly(const Schema& schema) const;
  /// Each of these two returns the number of rows. The first needs engine_reads_exactly(); with the
  /// second, a value that would change is an error.
  int64_t write_with_engine(TableTransaction& transaction, const WriteTarget& target) const;
  int64_t write_with_arrow(TableWriter& writer) const;

 private:
  Engine& engine_;
  std::vector<text::SourceFile> files_;
  /// One for each file.
  std::vector<std::vector<Field>> fields_;
  int64_t rows_ = 0;
  /// Whether a file's type holds values that its type in `fields_` does not.
  bool narrows_ = false;
};

}  // namespace serac::sql
