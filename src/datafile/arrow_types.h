#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>

#include "serac/schema.h"

namespace serac {

/// The Arrow type in which rows hold an Iceberg type: utf8, binary, decimal128, date32,
/// time64[us], timestamp (zone "UTC" or none), null for unknown, list and map with int32 offsets,
/// fixed_size_binary for fixed and uuid, binary for the spatial types, and for a variant a struct
/// of its stored_parts().
std::shared_ptr<arrow::DataType> to_arrow(const Type& type);
/// Marks a field as of the extension type for a uuid, a variant or a spatial type, if it is one.
void add_arrow_extension(const Type& type, arrow::KeyValueMetadata& metadata);
/// Its metadata holds PARQUET:field_id, and what add_arrow_extension() adds.
std::shared_ptr<arrow::Field> to_arrow(const Field& field);
std::shared_ptr<arrow::Schema> to_arrow(std::span<const Field> fields);

}  // namespace serac
