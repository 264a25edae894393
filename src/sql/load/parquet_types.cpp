#include "sql/load/parquet_types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <parquet/schema.h>

#include <algorithm>

#include "base/error.h"
#include "spec/evolution.h"
#include "spec/schema.h"
#include "spec/value.h"
#include "text/survey.h"

namespace serac::sql {
namespace {

Type type_of(const arrow::DataType& type, const std::string& column, int depth) {
  if (depth > kMaxTypeDepth) {
    fail(ErrorKind::Invalid, "column '{}' nests more than {} deep", column, kMaxTypeDepth);
  }
  const auto inner = [&](const auto& child) { return type_of(*child, column, depth + 1); };
  using Id = arrow::Type;
  switch (type.id()) {
    case Id::NA: return {TypeId::Unknown};
    case Id::BOOL: return {TypeId::Boolean};
    case Id::INT8:
    case Id::UINT8:
    case Id::INT16:
    case Id::UINT16:
    case Id::INT32: return {TypeId::Int};
    case Id::UINT32:
    case Id::INT64: return {TypeId::Long};
    case Id::UINT64: return decimal_type(20, 0);
    case Id::HALF_FLOAT:
    case Id::FLOAT: return {TypeId::Float};
    case Id::DOUBLE: return {TypeId::Double};
    case Id::DATE32:
    case Id::DATE64: return {TypeId::Date};
    case Id::TIME32:
    case Id::TIME64: return {TypeId::Time};
    case Id::STRING:
    case Id::LARGE_STRING:
    case Id::STRING_VIEW: return {TypeId::String};
    case Id::BINARY:
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW: return {TypeId::Binary};
    case Id::FIXED_SIZE_BINARY: return fixed_type(type.byte_width());
    case Id::DECIMAL32:
    case Id::DECIMAL64:
    case Id::DECIMAL128:
    case Id::DECIMAL256: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return decimal_type(std::min(decimal.precision(), kMaxDecimalDigits), decimal.scale());
    }
    case Id::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      const bool nanos = timestamp.unit() == arrow::TimeUnit::NANO;
      if (timestamp.timezone().empty()) return {nanos ? TypeId::TimestampNs : TypeId::Timestamp};
      return {nanos ? TypeId::TimestampTzNs : TypeId::TimestampTz};
    }
    case Id::LIST:
    case Id::LARGE_LIST:
    case Id::FIXED_SIZE_LIST: return list_type(inner(type.field(0)->type()));
    case Id::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return map_type(inner(map.key_type()), inner(map.item_type()));
    }
    case Id::STRUCT: {
      std::vector<Field> fields;
      for (const auto& field : type.fields()) {
        fields.push_back(
            {field->name(), type_of(*field->type(), column + "." + field->name(), depth + 1)});
      }
      return struct_type(std::move(fields));
    }
    case Id::DICTIONARY: return inner(static_cast<const arrow::DictionaryType&>(type).value_type());
    case Id::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(type);
      if (extension.extension_name() == "arrow.uuid") return {TypeId::Uuid};
      return inner(extension.storage_type());
    }
    default:
      fail(ErrorKind::Unsupported,
           "column '{}' is of type {}, which an Iceberg table cannot hold; cast it with serac sql",
           column, type.ToString());
  }
}

bool is_integer(TypeId id) { return id == TypeId::Int || id == TypeId::Long; }

void widen(Type& type, const Type& other, const std::string& column) {
  const auto both = [&](auto is) { return is(type.id) && is(other.id); };
  if (other.id == TypeId::Unknown || type == other) return;
  if (type.id == TypeId::Unknown) {
    type = other;
  } else if (both(is_integer)) {
    type = {TypeId::Long};
  } else if (both([](TypeId id) { return is_integer(id) || is_floating(id); })) {
    type = {TypeId::Double};
  } else if (both(is_timestamp) && has_zone(type.id) == has_zone(other.id)) {
    if (is_nanosecond(other.id)) type = other;
  } else if (both([](TypeId id) { return id == TypeId::Decimal; })) {
    const int whole = std::max(type.precision - type.scale, other.precision - other.scale);
    const int scale = std::max(type.scale, other.scale);
    type = decimal_type(std::min(whole + scale, kMaxDecimalDigits), scale);
  } else if (both(is_nested) && type.id == other.id) {
    merge_fields(type.fields, other.fields);
  } else {
    fail(ErrorKind::Invalid, "column '{}' is of type {} here, but of type {} in an earlier file",
         column, other.to_string(), type.to_string());
  }
}

/// Binary for a shape whose CRS is spelt out in PROJJSON, and so has no name.
Type shape_type_of(const parquet::LogicalType& logical) {
  const auto* geography = dynamic_cast<const parquet::GeographyLogicalType*>(&logical);
  const std::string_view crs =
      geography != nullptr ? geography->crs()
                           : static_cast<const parquet::GeometryLogicalType&>(logical).crs();
  if (crs.starts_with('{')) return {TypeId::Binary};
  const std::string_view name = crs.empty() ? kDefaultCrs : crs;
  return geography != nullptr ? spatial_type(TypeId::Geography, name, geography->algorithm_name())
                              : spatial_type(TypeId::Geometry, name);
}

/// Arrow gives variants as structs and shapes as binary. `next` counts the file's columns.
void restore_types(Type& parent, const parquet::SchemaDescriptor& stored, int& next) {
  bool is_variant = false;
  for (Field& field : parent.fields) {
    if (is_nested(field.type.id)) {
      restore_types(field.type, stored, next);
      continue;
    }
    const parquet::ColumnDescriptor& column = *stored.Column(next++);
    const parquet::LogicalType& logical = *column.logical_type();
    if (logical.is_geometry() || logical.is_geography()) field.type = shape_type_of(logical);
    const auto& of_group = column.schema_node()->parent()->logical_type();
    is_variant = is_variant || (of_group && of_group->is_variant());
  }
  if (is_variant) parent = {TypeId::Variant};
}

}  // namespace

std::vector<Field> fields_of(const arrow::Schema& schema, const parquet::SchemaDescriptor& stored) {
  std::vector<Field> fields;
  for (const auto& field : schema.fields()) {
    fields.push_back({field->name(), type_of(*field->type(), field->name(), 1)});
  }
  Type row = struct_type(std::move(fields));
  int next = 0;
  restore_types(row, stored, next);
  return std::move(row.fields);
}

void merge_fields(std::vector<Field>& fields, std::span<const Field> others) {
  const size_t earlier = fields.size();
  for (const Field& other : others) {
    const Field* same = text::match_field(std::span(fields).first(earlier), other.name);
    if (same == nullptr) {
      fields.push_back(other);
      continue;
    }
    Type& type = fields[same - fields.data()].type;
    if (same->id < 0) {
      widen(type, other.type, other.name);
    } else if (is_widening(type, other.type)) {
      type = other.type;
    } else if (type.id == other.type.id) {
      const size_t keys = type.id == TypeId::Map ? 1 : 0;
      merge_fields(type.fields, std::span(other.type.fields).subspan(keys));
    }
  }
}

void fit_new_columns(std::vector<Field>& fields, bool nanosecond_types) {
  for (Field& field : fields) {
    TypeId& id = field.type.id;
    if (id == TypeId::Unknown && field.id < 0) id = TypeId::String;
    if (is_nanosecond(id) && !nanosecond_types) {
      id = has_zone(id) ? TypeId::TimestampTz : TypeId::Timestamp;
    }
    if (is_spatial(id) && !nanosecond_types) field.type = {TypeId::Binary};
    fit_new_columns(field.type.fields, nanosecond_types);
  }
}

}  // namespace serac::sql
