#include "sql/output/arrow_rows.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <duckdb/common/arrow/arrow_appender.hpp>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/function/table/arrow/arrow_duck_schema.hpp>
#include <duckdb/main/client_context.hpp>

#include "base/error.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_stream.h"
#include "sql/errors.h"
#include "sql/output/arrow_extensions.h"
#include "sql/timestamps.h"

namespace serac::sql {
namespace {

using duckdb::LogicalType;

constexpr duckdb::idx_t kBatchRows = 32 * 1024;

/// DuckDB would export TIMESTAMPTZ_NS without its zone.
void restore_zones(const LogicalType& type, ArrowSchema& schema) {
  if (is_timestamptz_ns(type)) {
    schema.format = "tsn:UTC";
  } else if (type.InternalType() == duckdb::PhysicalType::LIST) {
    restore_zones(duckdb::ListType::GetChildType(type), *schema.children[0]);
  } else if (type.id() == duckdb::LogicalTypeId::ARRAY) {
    restore_zones(duckdb::ArrayType::GetChildType(type), *schema.children[0]);
  } else if (type.id() == duckdb::LogicalTypeId::STRUCT) {
    for (int64_t i = 0; i < schema.n_children; ++i) {
      restore_zones(duckdb::StructType::GetChildType(type, i), *schema.children[i]);
    }
  }
}

std::shared_ptr<arrow::Schema> arrow_schema(const Columns& columns,
                                            duckdb::ClientProperties& properties) {
  ArrowSchema schema{};
  duckdb::ArrowConverter::ToArrowSchema(&schema, exported_types(columns.types), columns.names,
                                        properties);
  for (size_t i = 0; i < columns.types.size(); ++i) {
    restore_zones(columns.types[i], *schema.children[i]);
  }
  arrow::FieldVector fields = unwrap(arrow::ImportSchema(&schema))->fields();
  for (size_t i = 0; i < fields.size(); ++i)
    fields[i] = with_extensions(columns.types[i], fields[i]);
  return arrow::schema(std::move(fields));
}

}  // namespace

Rows arrow_rows(duckdb::ClientContext& context, const std::shared_ptr<Cursor>& cursor) {
  if (!cursor) {
    return export_rows(make_batch_reader(arrow::schema(arrow::FieldVector()),
                                         [] { return std::shared_ptr<arrow::RecordBatch>(); }));
  }
  const Columns columns = cursor->columns();
  duckdb::ClientProperties properties = context.GetClientProperties();
  const auto schema = calling_duckdb([&] { return arrow_schema(columns, properties); });
  auto next = [weak = std::weak_ptr(cursor), types = exported_types(columns.types), properties,
               schema, &context]() -> std::shared_ptr<arrow::RecordBatch> {
    const std::shared_ptr<Cursor> open = weak.lock();
    if (!open) fail(ErrorKind::Invalid, "these rows are gone, since their session has moved on");
    std::unique_ptr<duckdb::DataChunk> chunk = open->next();
    if (!chunk) return nullptr;
    ArrowArray array = calling_duckdb([&] {
      duckdb::ArrowAppender appender(
          types, chunk->size(), properties,
          duckdb::ArrowTypeExtensionData::GetExtensionTypes(context, types));
      do {
        duckdb::DataChunk exported;
        for (duckdb::Vector& values : chunk->data) {
          exported.data.push_back(exported_values(values, chunk->size()));
        }
        exported.SetCapacity(chunk->size());
        exported.SetCardinality(chunk->size());
        appender.Append(exported, 0, chunk->size(), chunk->size());
      } while (appender.RowCount() < kBatchRows && (chunk = open->next()));
      return appender.Finalize();
    });
    return unwrap(arrow::ImportRecordBatch(&array, schema));
  };
  return export_rows(make_batch_reader(schema, std::move(next)));
}

}  // namespace serac::sql
