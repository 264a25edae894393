#pragma once

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/error.h"
#include "datafile/data_file_reader.h"
#include "support/context.h"
#include "support/parquet_files.h"

namespace serac::test {

/// The rows of a file, as lines_of() gives them.
inline std::vector<std::string> read_lines(const DataFile& file, const std::vector<Field>& fields,
                                           FileRequest request = {}) {
  if (request.schema.empty()) request.schema = fields;
  for (const Field& field : fields) request.columns.push_back({&field});
  std::vector<BatchPtr> batches;
  decoding("data file", file.path, [&] {
    for_each_window(local_context(), file, request, [&](std::span<const ArrayDataPtr> columns) {
      arrow::FieldVector types;
      for (const ArrayDataPtr& column : columns) types.push_back(arrow::field("", column->type));
      batches.push_back(arrow::RecordBatch::Make(arrow::schema(types), columns[0]->length,
                                                 std::vector(columns.begin(), columns.end())));
    });
  });
  std::vector<std::string> lines;
  for (const BatchPtr& batch : batches) {
    for (std::string& line : lines_of(*batch, fields)) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace serac::test
