#include "datafile/arrow_types.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "base/json.h"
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
    case TypeId::Variant: {
      arrow::FieldVector parts;
      for (const Field& part : stored_parts(type)) {
        parts.push_back(arrow::field(part.name, arrow::binary(), false));
      }
      return arrow::struct_(parts);
    }
    case TypeId::Struct: return arrow::struct_(to_arrow_fields(type.fields));
    case TypeId::List: return arrow::list(to_arrow(type.fields[0]));
    case TypeId::Map:
      return std::make_shared<arrow::MapType>(to_arrow(type.fields[0]), to_arrow(type.fields[1]));
    default: return arrow::binary();
  }
}

void add_arrow_extension(const Type& type, arrow::KeyValueMetadata& metadata) {
  if (type.id != TypeId::Uuid && !is_unordered(type.id)) return;
  JsonWriter details;
  if (is_spatial(type.id)) {
    details.begin_object().key("crs").string(crs_of(type));
    if (type.id == TypeId::Geography) details.key("edges").string(edges_of(type));
    details.end_object();
  }
  metadata.Append("ARROW:extension:name", type.id == TypeId::Uuid ? "arrow.uuid"
                                          : is_spatial(type.id)   ? "geoarrow.wkb"
                                                                  : "arrow.parquet.variant");
  metadata.Append("ARROW:extension:metadata", details.take());
}

std::shared_ptr<arrow::Field> to_arrow(const Field& field) {
  auto metadata = arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(field.id)});
  add_arrow_extension(field.type, *metadata);
  return arrow::field(field.name, to_arrow(field.type), !field.required, std::move(metadata));
}

std::shared_ptr<arrow::Schema> to_arrow(std::span<const Field> fields) {
  return arrow::schema(to_arrow_fields(fields));
}

}  // namespace serac
