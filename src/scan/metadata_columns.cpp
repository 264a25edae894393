#include "scan/metadata_columns.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "datafile/arrow_types.h"
#include "spec/unified_partition.h"

namespace serac {
namespace {

template <typename ValueAt>
ArrayDataPtr long_column(size_t rows, ValueAt value_at) {
  const BufferPtr buffer = allocate_padded(rows * sizeof(int64_t));
  auto* values = reinterpret_cast<int64_t*>(bytes_of(buffer));
  for (size_t i = 0; i < rows; ++i) values[i] = value_at(i);
  return arrow::ArrayData::Make(arrow::int64(), rows, {nullptr, buffer}, 0);
}

}  // namespace

std::vector<Field> metadata_columns(const TableMetadata& metadata) {
  const auto column = [](std::string name, TypeId type, int32_t id) {
    return Field{.name = std::move(name), .type = Type{type}, .id = id};
  };
  Field partition = column("_partition", TypeId::String, kPartitionColumnId);
  // SQL has no struct without fields.
  if (Type type = unified_partition_type(metadata); !type.fields.empty()) {
    partition.type = std::move(type);
  }
  return {column("_file", TypeId::String, kFileColumnId),
          column("_pos", TypeId::Long, kPositionColumnId),
          column("_spec_id", TypeId::Int, kSpecIdColumnId),
          std::move(partition),
          column("_row_id", TypeId::Long, kRowIdColumnId),
          column("_last_updated_sequence_number", TypeId::Long, kLastUpdatedColumnId)};
}

Field metadata_column(const TableMetadata& metadata, int32_t id) {
  const std::vector<Field> columns = metadata_columns(metadata);
  return *find_field(columns, id);
}

ArrayDataPtr position_column(int64_t first_position, RowSelection rows) {
  return long_column(rows.count, [&](size_t i) { return first_position + rows[i]; });
}

ArrayDataPtr partition_column(const TableMetadata& metadata, const Type& type, const DataFile& file,
                              size_t rows) {
  if (type.id != TypeId::Struct) return compact_constant(type, {}, rows);
  const Partition values = unify_partition(type, metadata.spec(file.spec_id), file.partition);
  std::vector<ArrayDataPtr> members;
  for (size_t i = 0; i < values.size(); ++i) {
    members.push_back(compact_constant(type.fields[i].type, values[i], rows));
  }
  return arrow::ArrayData::Make(nested_type_of(to_arrow(type), members), rows, {nullptr}, members,
                                0);
}

ArrayDataPtr inherit_lineage(const Field& column, ArrayDataPtr stored, const ScanTask& task,
                             int64_t first_position, RowSelection rows) {
  if (!task.file.first_row_id) return compact_constant(column.type, {}, rows.count);
  if (stored->GetNullCount() == 0) return stored;
  const auto* is_stored = stored->GetValues<uint8_t>(0);
  const auto* values = stored->GetValues<int64_t>(1);
  const bool is_row_id = column.id == kRowIdColumnId;
  return long_column(rows.count, [&](size_t i) -> int64_t {
    if (arrow::bit_util::GetBit(is_stored, i)) return values[i];
    return is_row_id ? *task.file.first_row_id + first_position + rows[i] : task.sequence_number;
  });
}

}  // namespace serac
