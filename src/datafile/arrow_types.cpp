#include "datafile/arrow_types.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "base/error.h"
#include "spec/schema.h"

namespace serac {
namespace {

arrow::FieldVector to_arrow_fields(std::span<const Field> fields) {
  arrow::FieldVector result;
  for (const Field& field : fields) result.push_back(to_arrow(field));
  return result;
}

}  // namespace

std::shared_ptr<arrow::DataType> to_arrow(const Type& type) {
  if (is_timestamp(type.id)) {
    return arrow::timestamp(is_nanosecond(type.id) ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO,
                            has_zone(type.id) ? "UTC" : "");
  }
  switch (type.id) {
    case TypeId::Unknown: return arrow::null();
    case TypeId::Boolean: return arrow::boolean();
    case TypeId::Int: return arrow::int32();
    case TypeId::Long: return arrow::int64();
    case TypeId::Float: return arrow::float32();
    case TypeId::Double: return arrow::float64();
    case TypeId::Decimal: return arrow::decimal128(type.precision, type.scale);
    case TypeId::Date: return arrow::date32();
    case TypeId::Time: return arrow::time64(arrow::TimeUnit::MICRO);
    case TypeId::String: return arrow::utf8();
    case TypeId::Uuid: return arrow::fixed_size_binary(16);
    case TypeId::Fixed: return arrow::fixed_size_binary(type.length);
    case TypeId::Binary: return arrow::binary();
    case TypeId::Struct: return arrow::struct_(to_arrow_fields(type.fields));
    case TypeId::List: return arrow::list(to_arrow(type.fields[0]));
    case TypeId::Map:
      return std::make_shared<arrow::MapType>(to_arrow(type.fields[0]), to_arrow(type.fields[1]));
    default:
      fail(ErrorKind::Unsupported, "Serac cannot read or write values of the type {}",
           type.to_string());
  }
}

std::shared_ptr<arrow::Field> to_arrow(const Field& field) {
  auto metadata = arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(field.id)});
  if (field.type.id == TypeId::Uuid) {
    metadata->Append("ARROW:extension:name", "arrow.uuid");
    metadata->Append("ARROW:extension:metadata", "");
  }
  try {
    return arrow::field(field.name, to_arrow(field.type), !field.required, std::move(metadata));
  } catch (...) {
    rethrow_in("column", field.name, ErrorKind::Invalid);
  }
}

std::shared_ptr<arrow::Schema> to_arrow(std::span<const Field> fields) {
  return arrow::schema(to_arrow_fields(fields));
}

}  // namespace serac
