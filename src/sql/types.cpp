#include "sql/types.h"

#include <duckdb/common/types/uuid.hpp>
#include <duckdb/common/types/value.hpp>
#include <map>
#include <set>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "spec/schema.h"
#include "sql/spatial.h"
#include "sql/timestamps.h"

namespace serac::sql {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

constexpr int kUuidBytes = 16;

Type to_iceberg(const LogicalType& type, const std::string& column, int depth) {
  if (depth > kMaxTypeDepth) {
    fail(ErrorKind::Invalid, "column '{}' nests more than {} deep", column, kMaxTypeDepth);
  }
  const auto inner = [&](const LogicalType& child) { return to_iceberg(child, column, depth + 1); };
  switch (type.id()) {
    case LogicalTypeId::SQLNULL: return {TypeId::Unknown};
    case LogicalTypeId::BOOLEAN: return {TypeId::Boolean};
    case LogicalTypeId::TINYINT:
    case LogicalTypeId::SMALLINT:
    case LogicalTypeId::UTINYINT:
    case LogicalTypeId::USMALLINT:
    case LogicalTypeId::INTEGER: return {TypeId::Int};
    case LogicalTypeId::UINTEGER:
    case LogicalTypeId::BIGINT: return {TypeId::Long};
    case LogicalTypeId::UBIGINT: return decimal_type(20, 0);
    case LogicalTypeId::HUGEINT:
    case LogicalTypeId::UHUGEINT: return decimal_type(38, 0);
    case LogicalTypeId::FLOAT: return {TypeId::Float};
    case LogicalTypeId::DOUBLE: return {TypeId::Double};
    case LogicalTypeId::DECIMAL:
      return decimal_type(duckdb::DecimalType::GetWidth(type), duckdb::DecimalType::GetScale(type));
    case LogicalTypeId::DATE: return {TypeId::Date};
    case LogicalTypeId::TIME: return {TypeId::Time};
    case LogicalTypeId::TIMESTAMP_SEC:
    case LogicalTypeId::TIMESTAMP_MS:
    case LogicalTypeId::TIMESTAMP: return {TypeId::Timestamp};
    case LogicalTypeId::TIMESTAMP_TZ: return {TypeId::TimestampTz};
    case LogicalTypeId::TIMESTAMP_NS:
      return {is_timestamptz_ns(type) ? TypeId::TimestampTzNs : TypeId::TimestampNs};
    case LogicalTypeId::ENUM:
    case LogicalTypeId::VARCHAR: return {TypeId::String};
    case LogicalTypeId::UUID: return {TypeId::Uuid};
    case LogicalTypeId::BLOB: return {TypeId::Binary};
    case LogicalTypeId::VARIANT: return {TypeId::Variant};
    case LogicalTypeId::GEOMETRY: return spatial_to_iceberg(type);
    case LogicalTypeId::LIST: return list_type(inner(duckdb::ListType::GetChildType(type)));
    case LogicalTypeId::ARRAY: return list_type(inner(duckdb::ArrayType::GetChildType(type)));
    case LogicalTypeId::MAP:
      return map_type(inner(duckdb::MapType::KeyType(type)),
                      inner(duckdb::MapType::ValueType(type)));
    case LogicalTypeId::STRUCT: {
      if (duckdb::StructType::IsUnnamed(type)) {
        fail(ErrorKind::Invalid, "column '{}' is a struct whose fields have no names", column);
      }
      std::vector<Field> fields;
      for (const auto& [name, child] : duckdb::StructType::GetChildTypes(type)) {
        fields.push_back({.name = name, .type = to_iceberg(child, column + "." + name, depth + 1)});
      }
      return struct_type(std::move(fields));
    }
    default:
      fail(ErrorKind::Unsupported,
           "column '{}' is of type {}, which an Iceberg table cannot hold: cast it to another",
           column, type.ToString());
  }
}

duckdb::Value decimal_value(const Type& type, Int128 unscaled) {
  const auto width = static_cast<uint8_t>(type.precision);
  const auto scale = static_cast<uint8_t>(type.scale);
  if (width <= 18) return duckdb::Value::DECIMAL(static_cast<int64_t>(unscaled), width, scale);
  return duckdb::Value::DECIMAL(
      duckdb::hugeint_t(static_cast<int64_t>(unscaled >> 64), static_cast<uint64_t>(unscaled)),
      width, scale);
}

}  // namespace

LogicalType to_duckdb(const Type& type) {
  switch (type.id) {
    case TypeId::Unknown: return LogicalType::SQLNULL;
    case TypeId::Boolean: return LogicalType::BOOLEAN;
    case TypeId::Int: return LogicalType::INTEGER;
    case TypeId::Long: return LogicalType::BIGINT;
    case TypeId::Float: return LogicalType::FLOAT;
    case TypeId::Double: return LogicalType::DOUBLE;
    case TypeId::Decimal: return LogicalType::DECIMAL(type.precision, type.scale);
    case TypeId::Date: return LogicalType::DATE;
    case TypeId::Time: return LogicalType::TIME;
    case TypeId::Timestamp: return LogicalType::TIMESTAMP;
    case TypeId::TimestampTz: return LogicalType::TIMESTAMP_TZ;
    case TypeId::TimestampNs: return LogicalType::TIMESTAMP_NS;
    case TypeId::TimestampTzNs: return timestamptz_ns_type();
    case TypeId::String: return LogicalType::VARCHAR;
    case TypeId::Uuid: return LogicalType::UUID;
    case TypeId::Fixed:
    case TypeId::Binary: return LogicalType::BLOB;
    case TypeId::List: return LogicalType::LIST(to_duckdb(type.fields[0].type));
    case TypeId::Map:
      return LogicalType::MAP(to_duckdb(type.fields[0].type), to_duckdb(type.fields[1].type));
    case TypeId::Struct: {
      duckdb::child_list_t<LogicalType> children;
      for (std::string& name : duckdb_names(type.fields)) {
        children.emplace_back(std::move(name), to_duckdb(type.fields[children.size()].type));
      }
      return LogicalType::STRUCT(std::move(children));
    }
    case TypeId::Variant: return LogicalType::VARIANT();
    case TypeId::Geometry:
    case TypeId::Geography: break;
  }
  return spatial_to_duckdb(type);
}

bool is_added_column(const Field& field) {
  constexpr int32_t kLastUnreservedId = 2147483447;
  return field.id > kLastUnreservedId;
}

duckdb::vector<std::string> duckdb_names(std::span<const Field> fields) {
  // By name in lower case: how many of the table's own fields have it.
  std::map<std::string, int> taken;
  duckdb::vector<std::string> names;
  for (const Field& field : fields) {
    taken[to_lower(field.name)] += is_added_column(field) ? 0 : 1;
    names.push_back(field.name);
  }
  if (taken.size() == fields.size()) return names;
  for (size_t i = 0; i < fields.size(); ++i) {
    const bool is_added = is_added_column(fields[i]);
    if (taken[to_lower(fields[i].name)] < (is_added ? 1 : 2)) continue;
    const std::string stem =
        is_added ? fields[i].name : std::format("{}_{}", fields[i].name, std::max(fields[i].id, 0));
    names[i] = stem;
    for (int suffix = 1; !taken.emplace(to_lower(names[i]), 0).second; ++suffix) {
      names[i] = std::format("{}_{}", stem, suffix);
    }
  }
  return names;
}

void refuse_bare_name(std::string_view name, std::span<const std::string> own,
                      std::span<const std::string> given) {
  std::vector<std::string> choices;
  for (size_t i = 0; i < own.size(); ++i) {
    if (!equals_ignoring_case(own[i], name)) continue;
    choices.push_back(std::format("{} for '{}'", quote_name_if_needed(given[i]), own[i]));
  }
  if (choices.size() < 2) return;
  fail(ErrorKind::Invalid, "SQL cannot tell columns apart by their letter case: write {}",
       join(choices, ", or "));
}

Type to_iceberg(const LogicalType& type, std::string_view column) {
  return to_iceberg(type, std::string(column), 0);
}

void refuse_names_alike(std::span<const Field> fields) {
  std::set<std::string> seen;
  for (const Field& field : fields) {
    if (!seen.insert(to_lower(field.name)).second) {
      fail(ErrorKind::Invalid, "there are two columns named '{}'", field.name);
    }
    refuse_names_alike(field.type.fields);
  }
}

Schema to_iceberg(std::span<const std::string> names, std::span<const LogicalType> types) {
  Schema schema;
  for (size_t i = 0; i < names.size(); ++i) {
    schema.fields.push_back({.name = names[i], .type = to_iceberg(types[i], names[i])});
  }
  return schema;
}

duckdb::Value to_duckdb(const Type& type, const Value& value) {
  using Result = duckdb::Value;
  if (is_null(value)) return Result(to_duckdb(type));
  if (const auto* unscaled = std::get_if<Int128>(&value)) return decimal_value(type, *unscaled);
  if (const auto* number = std::get_if<double>(&value)) {
    return type.id == TypeId::Float ? Result::FLOAT(static_cast<float>(*number))
                                    : Result::DOUBLE(*number);
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    const auto* bytes = duckdb::const_data_ptr_cast(text->data());
    if (type.id == TypeId::String) return {*text};
    if (type.id == TypeId::Uuid) return Result::UUID(duckdb::UUID::FromBlob(bytes));
    return Result::BLOB(bytes, text->size());
  }
  const int64_t number = std::get<int64_t>(value);
  if (type.id == TypeId::Boolean) return Result::BOOLEAN(number != 0);
  const bool is_narrow = type.id == TypeId::Int || type.id == TypeId::Date;
  Result result =
      is_narrow ? Result::INTEGER(static_cast<int32_t>(number)) : Result::BIGINT(number);
  result.Reinterpret(to_duckdb(type));
  return result;
}

std::optional<Value> to_iceberg(const Type& type, const duckdb::Value& value) {
  if (is_nested(type.id) || is_unordered(type.id) || value.type() != to_duckdb(type)) {
    return std::nullopt;
  }
  if (value.IsNull()) return Value();
  if (type.id == TypeId::Decimal) {
    const duckdb::hugeint_t unscaled = duckdb::IntegralValue::Get(value);
    return (static_cast<Int128>(unscaled.upper) << 64) | unscaled.lower;
  }
  if (type.id == TypeId::Uuid) {
    std::string bytes(kUuidBytes, '\0');
    duckdb::UUID::ToBlob(value.GetValueUnsafe<duckdb::hugeint_t>(),
                         duckdb::data_ptr_cast(bytes.data()));
    return bytes;
  }
  switch (value.type().InternalType()) {
    case duckdb::PhysicalType::BOOL: return int64_t{value.GetValueUnsafe<bool>() ? 1 : 0};
    case duckdb::PhysicalType::INT32: return int64_t{value.GetValueUnsafe<int32_t>()};
    case duckdb::PhysicalType::INT64: return value.GetValueUnsafe<int64_t>();
    case duckdb::PhysicalType::FLOAT: return double{value.GetValueUnsafe<float>()};
    case duckdb::PhysicalType::DOUBLE: return value.GetValueUnsafe<double>();
    default: return duckdb::StringValue::Get(value);
  }
}

}  // namespace serac::sql
