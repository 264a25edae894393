#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>

#include "serac/schema.h"

namespace serac {

/// The Arrow type in which rows hold an Iceberg type: utf8, binary, decimal128, date32,
/// time64[us], timestamp (zone "UTC" or none), null for unknown, list and map with int32 offsets,
/// and fixed_size_binary for fixed and uuid. Throws ErrorKind::Unsupported for an opaque type.
std::shared_ptr<arrow::DataType> to_arrow(const Type& type);
/// Its metadata holds PARQUET:field_id and, for a uuid, the extension name arrow.uuid.
std::shared_ptr<arrow::Field> to_arrow(const Field& field);
std::shared_ptr<arrow::Schema> to_arrow(std::span<const Field> fields);

}  // namespace serac
