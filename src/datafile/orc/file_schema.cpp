#include "datafile/orc/file_schema.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"

namespace serac {
namespace {

using Stored = StoredField::Kind;

std::string attribute(const orc::Type& type, const char* key) {
  return type.hasAttributeKey(key) ? type.getAttributeValue(key) : "";
}

int32_t number_attribute(const orc::Type& type, const char* key) {
  const std::optional<int64_t> number = parse_integer(attribute(type, key));
  if (!number || *number < 0 || !std::in_range<int32_t>(*number)) {
    fail(ErrorKind::Corrupt, "a column's attribute {} is malformed", key);
  }
  return static_cast<int32_t>(*number);
}

TypeId type_of_long(const orc::Type& type) {
  if (attribute(type, kOrcLongAttribute) == "TIME") return TypeId::Time;
  // Spark keeps these as microseconds.
  const bool is_timestamp = attribute(type, "spark.sql.catalyst.type") == "timestamp_ntz";
  return is_timestamp ? TypeId::Timestamp : TypeId::Long;
}

Type type_of_binary(const orc::Type& type) {
  const std::string kind = attribute(type, kOrcBinaryAttribute);
  if (kind == "FIXED") {
    return {.id = TypeId::Fixed, .length = number_attribute(type, kOrcLengthAttribute)};
  }
  return {kind == "UUID" ? TypeId::Uuid : TypeId::Binary};
}

std::optional<Type> primitive_type_of(const orc::Type& type) {
  const bool in_nanos = attribute(type, kOrcUnitAttribute) == "NANOS";
  switch (type.getKind()) {
    case orc::BOOLEAN: return Type{TypeId::Boolean};
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT: return Type{TypeId::Int};
    case orc::LONG: return Type{type_of_long(type)};
    case orc::FLOAT: return Type{TypeId::Float};
    case orc::DOUBLE: return Type{TypeId::Double};
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR: return Type{TypeId::String};
    case orc::BINARY: return type_of_binary(type);
    case orc::DATE: return Type{TypeId::Date};
    case orc::TIMESTAMP: return Type{in_nanos ? TypeId::TimestampNs : TypeId::Timestamp};
    case orc::TIMESTAMP_INSTANT:
      return Type{in_nanos ? TypeId::TimestampTzNs : TypeId::TimestampTz};
    case orc::DECIMAL:
      if (type.getPrecision() == 0) return decimal_type(38, kHive11DecimalScale);
      return find_decimal_type(static_cast<int64_t>(type.getPrecision()),
                               static_cast<int64_t>(type.getScale()));
    default: return std::nullopt;
  }
}

StoredField describe(const orc::Type& type, int depth, DescribedSchema& schema) {
  const orc::TypeKind kind = type.getKind();
  const size_t column = type.getColumnId();
  StoredField field;
  if (kind == orc::STRUCT || kind == orc::LIST || kind == orc::MAP) {
    const Stored stored = kind == orc::STRUCT ? Stored::Struct
                          : kind == orc::LIST ? Stored::List
                                              : Stored::Map;
    field = schema.add_nested(column, stored, depth);
    if (attribute(type, kOrcStructAttribute) == "VARIANT") {
      field.logical = parquet_read::Logical::Variant;
    }
    for (uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
      StoredField& child =
          field.children.emplace_back(describe(*type.getSubtype(i), depth + 1, schema));
      child.name = kind == orc::LIST ? "element" : i == 0 ? "key" : "value";
      if (kind == orc::STRUCT) child.name = type.getFieldName(i);
    }
  } else if (const std::optional<Type> primitive = primitive_type_of(type)) {
    field = schema.add_primitive(column, *primitive);
    if (kind == orc::BYTE || kind == orc::SHORT) schema.mark(column, Quirk::NarrowInteger);
    if (kind == orc::LONG && is_timestamp(primitive->id)) schema.mark(column, Quirk::Foreign);
    if (kind == orc::TIMESTAMP) schema.mark(column, Quirk::LocalClock);
  } else {
    field = schema.add_foreign(column, "of the ORC type " + type.toString());
  }
  if (type.hasAttributeKey(kOrcIdAttribute)) field.id = number_attribute(type, kOrcIdAttribute);
  return field;
}

}  // namespace

DescribedSchema describe_orc(const orc::Type& root) {
  if (root.getKind() != orc::STRUCT) fail(ErrorKind::Unsupported, "its rows are not ORC structs");
  DescribedSchema schema;
  schema.finish(describe(root, 0, schema));
  return schema;
}

}  // namespace serac
