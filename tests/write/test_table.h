#pragma once

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/type.h>
#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "datafile/arrow_status.h"
#include "support/errors.h"
#include "support/folders.h"
#include "write/table_writer.h"

namespace serac::test {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using Row = std::vector<Value>;

struct Layout {
  std::string partition_by{};
  std::string sort_by{};
  Properties properties{};
  Properties conf{};
};

/// A table in a temporary folder, with no catalog and no snapshots.
class WriteTarget {
 public:
  explicit WriteTarget(const std::string& columns, const Layout& layout = {});

  const std::vector<Field>& fields() const { return metadata->schema().fields; }
  std::vector<DataFile> write(const std::vector<BatchPtr>& batches) const;
  /// Writes the batch, and reads its only file back.
  BatchPtr round_trip(const BatchPtr& batch) const;
  size_t files_on_disk() const;

  /// Rows in the table's own Arrow types, from a JSON array of arrays.
  BatchPtr batch(const std::string& json) const;
  /// These two are for tables of primitive columns.
  BatchPtr batch(const std::vector<Row>& rows) const;
  std::vector<Row> rows_of(const DataFile& file) const;

  TempFolder folder;
  std::shared_ptr<TableMetadata> metadata;
  TableState state;
};

ArrayPtr array_of(const std::shared_ptr<arrow::DataType>& type, const std::string& json);
BatchPtr batch_of(const std::vector<std::pair<std::string, ArrayPtr>>& columns);

/// With Arrow's own reader, checksums verified.
BatchPtr read_back(const DataFile& file);

testing::AssertionResult same_values(const ArrayPtr& found, const ArrayPtr& expected);
testing::AssertionResult same_values(const BatchPtr& found, const BatchPtr& expected);
/// Bit for bit, so that NaN equals NaN and -0.0 is not 0.0.
testing::AssertionResult same_rows(const std::vector<Row>& found, const std::vector<Row>& expected);

/// Every primitive type that holds values, as Type::parse() reads them.
const std::vector<std::string>& primitive_types();
/// NULLs, extremes and repeats are all common.
Value random_value(const Type& type, std::mt19937_64& random);
std::vector<Row> random_rows(const std::vector<Field>& fields, size_t count, uint64_t seed);

}  // namespace serac::test
