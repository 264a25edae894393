#include "datafile/arrow_values.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/json.h"
#include "datafile/arrow_status.h"
#include "datafile/arrow_types.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac {
namespace {

using Default = std::optional<std::string> Field::*;

template <typename Builder>
void append_number(arrow::ArrayBuilder& builder, auto number) {
  check(static_cast<Builder&>(builder).Append(static_cast<Builder::value_type>(number)));
}

void append_fixed(arrow::ArrayBuilder& builder, std::string_view bytes) {
  auto& fixed = static_cast<arrow::FixedSizeBinaryBuilder&>(builder);
  if (std::ssize(bytes) != fixed.byte_width()) {
    fail(ErrorKind::Corrupt, "a value of {} bytes should have {}", bytes.size(),
         fixed.byte_width());
  }
  check(fixed.Append(bytes));
}

void append_json(const Type& type, const Json& json, Default which, arrow::ArrayBuilder& builder);

void append_default(const Field& field, Default which, arrow::ArrayBuilder& builder) {
  if (!(field.*which)) return check(builder.AppendNull());
  append_json(field.type, JsonDocument(*(field.*which)).root(), which, builder);
}

void append_json(const Type& type, const Json& json, Default which, arrow::ArrayBuilder& builder) {
  if (json.is_null()) {
    check(builder.AppendNull());
  } else if (type.id == TypeId::Struct) {
    check(static_cast<arrow::StructBuilder&>(builder).Append());
    for (int i = 0; const Field& field : type.fields) {
      if (const auto member = json.find(std::to_string(field.id))) {
        append_json(field.type, *member, which, *builder.child(i++));
      } else {
        append_default(field, which, *builder.child(i++));
      }
    }
  } else if (type.id == TypeId::List) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    check(list.Append());
    for (const Json& item : json.items()) {
      append_json(type.fields[0].type, item, which, *list.value_builder());
    }
  } else if (type.id == TypeId::Map) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    const auto keys = json["keys"].items();
    const auto values = json["values"].items();
    if (keys.size() != values.size())
      fail(ErrorKind::Invalid, "a map's keys and values differ in number");
    check(map.Append());
    for (size_t i = 0; i < keys.size(); ++i) {
      append_json(type.fields[0].type, keys[i], which, *map.key_builder());
      append_json(type.fields[1].type, values[i], which, *map.item_builder());
    }
  } else {
    append_value(type, value_from_json(type, json), builder);
  }
}

std::shared_ptr<arrow::Array> repeat(const Type& type, int64_t rows,
                                     const std::function<void(arrow::ArrayBuilder&)>& append_one) {
  const auto arrow_type = to_arrow(type);
  const auto builder = unwrap(arrow::MakeBuilder(arrow_type));
  if (is_nested(type.id)) {
    for (int64_t row = 0; row < rows; ++row) append_one(*builder);
    // Builders drop the field ids of a map's children.
    return unwrap(unwrap(builder->Finish())->View(arrow_type));
  }
  append_one(*builder);
  return unwrap(arrow::MakeArrayFromScalar(*unwrap(unwrap(builder->Finish())->GetScalar(0)), rows));
}

}  // namespace

Value value_at(const Type& type, const arrow::Array& array, int64_t row) {
  if (type.id == TypeId::Unknown || array.IsNull(row)) return {};
  const arrow::ArrayData& data = *array.data();
  const auto fixed = [&] {
    return static_cast<const arrow::FixedSizeBinaryArray&>(array).GetView(row);
  };
  switch (type.id) {
    case TypeId::Boolean: return int64_t{static_cast<const arrow::BooleanArray&>(array).Value(row)};
    case TypeId::Int:
    case TypeId::Date: return int64_t{data.GetValues<int32_t>(1)[row]};
    case TypeId::Float: return double{data.GetValues<float>(1)[row]};
    case TypeId::Double: return data.GetValues<double>(1)[row];
    case TypeId::Decimal: return load_little_endian<Int128>(&fixed()[0]);
    case TypeId::Uuid:
    case TypeId::Fixed: return std::string(fixed());
    case TypeId::String:
    case TypeId::Geometry:
    case TypeId::Geography:
    case TypeId::Binary: return static_cast<const arrow::BinaryArray&>(array).GetString(row);
    default: return data.GetValues<int64_t>(1)[row];
  }
}

void append_value(const Type& type, const Value& value, arrow::ArrayBuilder& builder) {
  if (is_null(value) || type.id == TypeId::Unknown) return check(builder.AppendNull());
  const auto integer = [&] { return std::get<int64_t>(value); };
  switch (type.id) {
    case TypeId::Boolean: return append_number<arrow::BooleanBuilder>(builder, integer() != 0);
    case TypeId::Int: return append_number<arrow::Int32Builder>(builder, integer());
    case TypeId::Date: return append_number<arrow::Date32Builder>(builder, integer());
    case TypeId::Long: return append_number<arrow::Int64Builder>(builder, integer());
    case TypeId::Time: return append_number<arrow::Time64Builder>(builder, integer());
    case TypeId::Float: return append_number<arrow::FloatBuilder>(builder, std::get<double>(value));
    case TypeId::Double:
      return append_number<arrow::DoubleBuilder>(builder, std::get<double>(value));
    case TypeId::Decimal:
      return append_fixed(builder, {reinterpret_cast<const char*>(&std::get<Int128>(value)), 16});
    case TypeId::Uuid:
    case TypeId::Fixed: return append_fixed(builder, std::get<std::string>(value));
    case TypeId::String:
    case TypeId::Binary:
      return check(
          static_cast<arrow::BinaryBuilder&>(builder).Append(std::get<std::string>(value)));
    default: return append_number<arrow::TimestampBuilder>(builder, integer());
  }
}

std::shared_ptr<arrow::Array> repeat_value(const Type& type, const Value& value, int64_t rows) {
  if (is_null(value)) return unwrap(arrow::MakeArrayOfNull(to_arrow(type), rows));
  return repeat(type, rows,
                [&](arrow::ArrayBuilder& builder) { append_value(type, value, builder); });
}

std::shared_ptr<arrow::Array> repeat_default(const Field& field, Default which, int64_t rows) {
  if (!(field.*which)) return repeat_value(field.type, {}, rows);
  try {
    const JsonDocument json(*(field.*which));
    return repeat(field.type, rows, [&](arrow::ArrayBuilder& builder) {
      append_json(field.type, json.root(), which, builder);
    });
  } catch (...) {
    rethrow_in("the default of", field.name, ErrorKind::Invalid);
  }
}

}  // namespace serac
