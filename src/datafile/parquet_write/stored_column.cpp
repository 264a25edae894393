#include "datafile/parquet_write/stored_column.h"

#include <algorithm>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"
#include "datafile/parquet_write/thrift_writer.h"
#include "spec/schema.h"

namespace serac {
namespace {

constexpr int8_t kVariantVersion = 1;

enum class Repetition : uint8_t { Required, Optional, Repeated };

std::string_view repeated_group_name(TypeId id) {
  return id == TypeId::List ? "list" : "key_value";
}

std::vector<const Field*> stored_fields(std::span<const Field> fields, TypeId parent) {
  std::vector<const Field*> stored;
  for (const Field& field : fields) {
    if (parent != TypeId::Struct || is_stored(field, fields)) stored.push_back(&field);
  }
  return stored;
}

struct Place {
  std::vector<std::string> path{};
  std::string name{};
  uint8_t definition = 0;
  uint8_t repetition = 0;
};

void collect_columns(const Field& field, Place place, std::vector<StoredColumn>& columns) {
  const Type& type = field.type;
  place.path.push_back(field.name);
  place.name += (place.name.empty() ? "" : ".") + field.name;
  if (!field.required) ++place.definition;
  if (type.id == TypeId::Struct && type.fields.empty()) {
    fail(ErrorKind::Unsupported, "column '{}' is of type {}, which cannot be written", place.name,
         type.to_string());
  }
  if (type.id == TypeId::Variant) {
    for (const Field& part : stored_parts(type)) {
      collect_columns(part, place, columns);
      columns.back().type = type;
    }
    columns[columns.size() - 2].field_id = field.id;
    return;
  }
  if (!is_nested(type.id)) {
    StoredColumn& column = columns.emplace_back(stored_as(type));
    column.field_id = field.id;
    column.path = std::move(place.path);
    column.max_definition = place.definition;
    column.max_repetition = place.repetition;
    return;
  }
  if (type.id != TypeId::Struct) {
    place.path.emplace_back(repeated_group_name(type.id));
    ++place.definition;
    ++place.repetition;
  }
  for (const Field* child : stored_fields(type.fields, type.id)) {
    collect_columns(*child, place, columns);
  }
}

/// A type's number in Parquet's LogicalType, and in the ConvertedType that older readers know.
struct Annotation {
  int logical = 0;
  std::optional<int32_t> converted{};
};

std::optional<Annotation> annotation_of(TypeId id) {
  switch (id) {
    case TypeId::String: return Annotation{1, 0};
    case TypeId::Map: return Annotation{2, 1};
    case TypeId::List: return Annotation{3, 3};
    case TypeId::Decimal: return Annotation{5, 5};
    case TypeId::Date: return Annotation{6, 6};
    case TypeId::Time: return Annotation{7, 8};
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return Annotation{8, 10};
    case TypeId::TimestampNs:
    case TypeId::TimestampTzNs: return Annotation{8};
    case TypeId::Unknown: return Annotation{11};
    case TypeId::Uuid: return Annotation{14};
    case TypeId::Variant: return Annotation{16};
    case TypeId::Geometry: return Annotation{17};
    case TypeId::Geography: return Annotation{18};
    default: return std::nullopt;
  }
}

void write_logical_type(const Type& type, int logical, ThriftWriter& out) {
  out.begin_struct(10).begin_struct(logical);
  if (type.id == TypeId::Decimal) out.i32(1, type.scale).i32(2, type.precision);
  if (type.id == TypeId::Time || is_timestamp(type.id)) {
    out.boolean(1, has_zone(type.id));
    out.begin_struct(2).begin_struct(is_nanosecond(type.id) ? 3 : 2).end().end();
  }
  if (type.id == TypeId::Variant) out.i8(1, kVariantVersion);
  if (is_spatial(type.id) && crs_of(type) != kDefaultCrs) out.bytes(1, crs_of(type));
  if (type.id == TypeId::Geography) {
    const auto* edges = std::ranges::find(kEdgeAlgorithms, edges_of(type));
    if (edges == kEdgeAlgorithms.end()) {
      fail(ErrorKind::Unsupported, "the edges of {} are not known", type.to_string());
    }
    out.i32(2, edges - kEdgeAlgorithms.begin());
  }
  out.end().end();
}

/// Returns the number of elements written.
size_t write_field(const Field& field, ThriftWriter& out) {
  const Type& type = field.type;
  const std::vector<const Field*> children = stored_fields(stored_parts(type), type.id);
  const bool repeats = type.id == TypeId::List || type.id == TypeId::Map;
  const auto annotation = annotation_of(type.id);

  out.begin_item();
  if (children.empty()) {
    const StoredColumn column = stored_as(type);
    out.enumerator(1, column.storage);
    if (column.storage == StorageType::Fixed) out.i32(2, column.width);
  }
  out.enumerator(3, field.required ? Repetition::Required : Repetition::Optional);
  out.bytes(4, field.name);
  if (!children.empty()) out.i32(5, repeats ? 1 : std::ssize(children));
  if (annotation && annotation->converted) out.i32(6, *annotation->converted);
  if (type.id == TypeId::Decimal) out.i32(7, type.scale).i32(8, type.precision);
  if (field.id >= 0) out.i32(9, field.id);
  if (annotation) write_logical_type(type, annotation->logical, out);
  out.end();

  size_t elements = 1;
  if (repeats) {
    out.begin_item().enumerator(3, Repetition::Repeated).bytes(4, repeated_group_name(type.id));
    out.i32(5, std::ssize(children)).end();
    ++elements;
  }
  for (const Field* child : children) elements += write_field(*child, out);
  return elements;
}

}  // namespace

StoredColumn stored_as(const Type& type) {
  switch (type.id) {
    case TypeId::Boolean: return {type, StorageType::Boolean, 1};
    case TypeId::Unknown:
    case TypeId::Int:
    case TypeId::Date: return {type, StorageType::Int32, 4};
    case TypeId::Float: return {type, StorageType::Float, 4};
    case TypeId::Double: return {type, StorageType::Double, 8};
    case TypeId::String:
    case TypeId::Variant:
    case TypeId::Geometry:
    case TypeId::Geography:
    case TypeId::Binary: return {type, StorageType::Bytes, 0};
    case TypeId::Uuid: return {type, StorageType::Fixed, 16};
    case TypeId::Fixed: return {type, StorageType::Fixed, type.length};
    case TypeId::Decimal:
      if (type.precision <= 9) return {type, StorageType::Int32, 4};
      if (type.precision <= 18) return {type, StorageType::Int64, 8};
      return {type, StorageType::Fixed, decimal_width(type.precision)};
    default: return {type, StorageType::Int64, 8};
  }
}

bool is_stored(const Field& field, std::span<const Field> siblings) {
  const auto is_unknown = [](const Field& other) { return other.type.id == TypeId::Unknown; };
  return !is_unknown(field) ||
         (&field == siblings.data() && std::ranges::all_of(siblings, is_unknown));
}

std::vector<StoredColumn> stored_columns(std::span<const Field> fields) {
  if (fields.empty()) fail(ErrorKind::Unsupported, "a table with no columns cannot be written");
  std::vector<StoredColumn> columns;
  for (const Field* field : stored_fields(fields, TypeId::Struct)) {
    collect_columns(*field, {}, columns);
  }
  return columns;
}

void write_schema_elements(std::span<const Field> fields, int thrift_id, ThriftWriter& out) {
  const std::vector<const Field*> stored = stored_fields(fields, TypeId::Struct);
  ThriftWriter elements;
  elements.begin_item().bytes(4, "table").i32(5, std::ssize(stored)).end();
  size_t count = 1;
  for (const Field* field : stored) count += write_field(*field, elements);
  out.list(thrift_id, ThriftWriter::Kind::Struct, count).raw(elements.take());
}

Value from_stored(const StoredColumn& column, std::string_view bytes) {
  const bool is_decimal = column.type.id == TypeId::Decimal;
  const auto integer = [&](int64_t value) {
    return is_decimal ? Value(Int128{value}) : Value(value);
  };
  switch (column.storage) {
    case StorageType::Boolean: return int64_t{bytes[0] != 0};
    case StorageType::Int32: return integer(load_little_endian<int32_t>(bytes.data()));
    case StorageType::Int64: return integer(load_little_endian<int64_t>(bytes.data()));
    case StorageType::Float: return double{load_little_endian<float>(bytes.data())};
    case StorageType::Double: return load_little_endian<double>(bytes.data());
    default: return is_decimal ? Value(decimal_from_bytes(bytes)) : Value(std::string(bytes));
  }
}

std::string to_stored(const StoredColumn& column, const Value& value) {
  if (column.type.id != TypeId::Decimal) return to_bound(column.type, value);
  std::string bytes = decimal_to_bytes(std::get<Int128>(value), column.width);
  if (column.storage != StorageType::Fixed) std::ranges::reverse(bytes);
  return bytes;
}

}  // namespace serac
