#include "modify/update_where.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/lexer.h"
#include "datafile/arrow_stream.h"
#include "datafile/compact_arrays.h"
#include "modify/file_losses.h"
#include "modify/row_changes.h"
#include "scan/metadata_columns.h"
#include "scan/table_reader.h"
#include "spec/value_text.h"

namespace serac {
namespace {

Value parse_assigned(const Field& column, std::string_view literal) {
  Tokens tokens(literal);
  Value value;
  if (tokens.accept("NULL")) {
    if (column.required) fail(ErrorKind::Invalid, "the column is required, so it cannot be NULL");
  } else if (is_nested(column.type.id) || is_unordered(column.type.id)) {
    fail(ErrorKind::Invalid, "the type {} has no literal but NULL", column.type.to_string());
  } else {
    value = parse_literal(tokens, column.type);
  }
  tokens.expect_end();
  return value;
}

/// By field id.
std::map<int32_t, Value> parse_assignments(const Schema& schema, const Properties& literals) {
  if (literals.empty()) fail(ErrorKind::Invalid, "an update needs a column to set");
  std::map<int32_t, Value> values;
  for (const auto& [name, literal] : literals) {
    const Field& column = resolve_column(schema, {&name, 1});
    if (values.contains(column.id))
      fail(ErrorKind::Invalid, "column '{}' is set twice", column.name);
    try {
      values[column.id] = parse_assigned(column, literal);
    } catch (...) {
      rethrow_in("the value for", name, ErrorKind::Invalid);
    }
  }
  return values;
}

/// `kept` has the fields that get no value, in their order.
std::shared_ptr<arrow::RecordBatch> assign(std::span<const Field> fields,
                                           const std::map<int32_t, Value>& values,
                                           const arrow::RecordBatch& kept) {
  arrow::FieldVector names;
  arrow::ArrayDataVector arrays;
  for (int next = 0; const Field& field : fields) {
    const auto value = values.find(field.id);
    if (value == values.end()) {
      arrays.push_back(kept.column_data(next++));
    } else {
      const Type& type = is_null(value->second) ? Type() : field.type;
      arrays.push_back(compact_constant(type, value->second, kept.num_rows()));
    }
    names.push_back(arrow::field(field.name, arrays.back()->type));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(names)), kept.num_rows(),
                                  std::move(arrays));
}

}  // namespace

WriteResult update_where(TableTransaction& transaction, const WriteTarget& target,
                         const Expr& filter, const Properties& literals,
                         const std::stop_token& stop) {
  ScanSource source = source_to_change(transaction.table(), target, stop);
  source.filter = filter;
  const TableMetadata& metadata = *source.table.metadata;
  const std::map<int32_t, Value> values = parse_assignments(metadata.schema(), literals);
  RowChanges changes(source.table, target, RowCommand::Update, stop);

  std::vector<Field> columns = changes.written_fields();
  std::erase_if(columns, [&](const Field& field) { return values.contains(field.id); });
  const int file_column = static_cast<int>(columns.size());
  for (const int32_t id : {kFileColumnId, kPositionColumnId}) {
    columns.push_back(metadata_column(metadata, id));
  }
  WriteResult result;
  const auto reader = read_in_order(source, std::move(columns));
  while (const auto batch = next_batch(*reader)) {
    // No batch spans two files.
    const arrow::StringArray files(batch->column_data(file_column));
    const arrow::Int64Array positions(batch->column_data(file_column + 1));
    result.updated +=
        changes.remove(files.GetView(0), std::span(positions.raw_values(), positions.length()));
    changes.write(assign(changes.written_fields(), values, *batch));
  }
  transaction.edit(changes.finish({filter}));
  return result;
}

}  // namespace serac
