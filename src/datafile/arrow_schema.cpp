#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "base/error.h"
#include "base/json.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"
#include "spec/schema.h"

// Schemas to and from Arrow's C data interface.

namespace serac {
namespace {

std::string metadata_value(const arrow::Field& field, std::string_view key) {
  return field.metadata() ? field.metadata()->Get(key).ValueOr("") : "";
}

std::optional<Type> extension_type(std::string_view name, const std::string& details) {
  if (name == "arrow.uuid") return Type{TypeId::Uuid};
  if (name == "arrow.parquet.variant") return Type{TypeId::Variant};
  if (name != "geoarrow.wkb") return std::nullopt;
  const JsonDocument document(details.empty() ? "{}" : details);
  const auto crs = document.root().find("crs");
  const auto edges = document.root().find("edges");
  if (crs && !crs->is_string()) {
    fail(ErrorKind::Unsupported, "its CRS is spelled out, and a type can hold only a CRS's name");
  }
  const std::string_view named = crs ? crs->as_string() : kDefaultCrs;
  if (!edges || edges->as_string() == "planar") return spatial_type(TypeId::Geometry, named);
  return spatial_type(TypeId::Geography, named, edges->as_string());
}

class TypesFromArrow {
 public:
  explicit TypesFromArrow(int format_version) : format_version_(format_version) {}

  Field field_of(const arrow::Field& field) const {
    std::optional<Type> type = extension_type(metadata_value(field, "ARROW:extension:name"),
                                              metadata_value(field, "ARROW:extension:metadata"));
    if (!type) type = type_of(*field.type());
    return {field.name(), *std::move(type), !field.nullable(), metadata_value(field, "doc")};
  }

 private:
  Type timestamp_of(const arrow::TimestampType& type) const {
    const bool is_local = type.timezone().empty();
    if (type.unit() == arrow::TimeUnit::NANO && format_version_ >= 3) {
      return {is_local ? TypeId::TimestampNs : TypeId::TimestampTzNs};
    }
    return {is_local ? TypeId::Timestamp : TypeId::TimestampTz};
  }

  Type nested_type_of(const arrow::DataType& type) const {
    if (type.id() == arrow::Type::MAP) {
      const auto& map = static_cast<const arrow::MapType&>(type);
      const Field value = field_of(*map.item_field());
      return map_type(field_of(*map.key_field()).type, value.type, value.required);
    }
    std::vector<Field> fields;
    for (const auto& field : type.fields()) fields.push_back(field_of(*field));
    if (type.id() == arrow::Type::STRUCT) return struct_type(std::move(fields));
    return list_type(fields[0].type, fields[0].required);
  }

  Type type_of(const arrow::DataType& type) const {
    using enum arrow::Type::type;
    switch (type.id()) {
      case NA:
        if (format_version_ >= 3) return {TypeId::Unknown};
        fail(ErrorKind::Invalid, "it has no values to tell a type from; give it a type");
      case BOOL: return {TypeId::Boolean};
      case INT8:
      case INT16:
      case INT32:
      case UINT8:
      case UINT16: return {TypeId::Int};
      case INT64:
      case UINT32:
      case UINT64: return {TypeId::Long};
      case HALF_FLOAT:
      case FLOAT: return {TypeId::Float};
      case DOUBLE: return {TypeId::Double};
      case DECIMAL32:
      case DECIMAL64:
      case DECIMAL128:
      case DECIMAL256: {
        const auto& decimal = static_cast<const arrow::DecimalType&>(type);
        return decimal_type(decimal.precision(), decimal.scale());
      }
      case DATE32:
      case DATE64: return {TypeId::Date};
      case TIME32:
      case TIME64: return {TypeId::Time};
      case TIMESTAMP: return timestamp_of(static_cast<const arrow::TimestampType&>(type));
      case STRING:
      case LARGE_STRING:
      case STRING_VIEW: return {TypeId::String};
      case BINARY:
      case LARGE_BINARY:
      case BINARY_VIEW: return {TypeId::Binary};
      case FIXED_SIZE_BINARY: return fixed_type(type.byte_width());
      case DICTIONARY:
        return type_of(*static_cast<const arrow::DictionaryType&>(type).value_type());
      case RUN_END_ENCODED: return field_of(*type.field(1)).type;
      case EXTENSION: {
        const auto& extension = static_cast<const arrow::ExtensionType&>(type);
        const auto known = extension_type(extension.extension_name(), extension.Serialize());
        return known ? *known : type_of(*extension.storage_type());
      }
      case STRUCT:
      case MAP:
      case LIST:
      case LARGE_LIST:
      case LIST_VIEW:
      case LARGE_LIST_VIEW:
      case FIXED_SIZE_LIST: return nested_type_of(type);
      default: fail(ErrorKind::Unsupported, "Iceberg has no type for Arrow's {}", type.ToString());
    }
  }

  int format_version_;
};

}  // namespace

Schema Schema::from_arrow(ArrowSchema& given, int format_version) {
  const std::shared_ptr<arrow::Schema> imported = unwrap(arrow::ImportSchema(&given));
  Schema schema;
  for (const auto& field : imported->fields()) {
    try {
      schema.fields.push_back(TypesFromArrow(format_version).field_of(*field));
    } catch (...) {
      rethrow_in("the column", field->name(), ErrorKind::Invalid);
    }
  }
  return schema;
}

void Schema::to_arrow(ArrowSchema& out) const {
  check(arrow::ExportSchema(*serac::to_arrow(fields), &out));
}

}  // namespace serac
