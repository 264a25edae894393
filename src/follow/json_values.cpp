#include "follow/json_values.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/json.h"
#include "datafile/arrow_values.h"
#include "datafile/variant_arrays.h"
#include "spatial/wkt.h"
#include "spec/value_text.h"
#include "variant/json_text.h"

namespace serac::following {
namespace {

template <typename Number>
void append_number(const arrow::Array& array, int64_t row, std::string& out) {
  const Number number = array.data()->GetValues<Number>(1)[row];
  if constexpr (std::is_floating_point_v<Number>) {
    if (!std::isfinite(number)) {
      return append_json_string(out, format_value({TypeId::Double}, double{number}));
    }
  }
  std::array<char, 32> digits;
  const std::string_view text(digits.data(),
                              std::to_chars(digits.begin(), digits.end(), number).ptr);
  out += text;
  // So that no reader takes it for an integer, and -0.0 keeps its sign.
  if (std::is_floating_point_v<Number> && !text.contains('.') && !text.contains('e')) out += ".0";
}

}  // namespace

JsonValues::JsonValues(const Type& type, std::shared_ptr<arrow::Array> array)
    : type_(&type), array_(std::move(array)) {
  if (type.id == TypeId::Struct) {
    const auto& members = static_cast<const arrow::StructArray&>(*array_);
    for (int index = 0; const Field& field : type.fields) {
      children_.emplace_back(field.type, members.field(index++));
      append_json_string(names_.emplace_back(), field.name);
      names_.back() += ':';
    }
  } else if (type.id == TypeId::List) {
    children_.emplace_back(type.fields[0].type,
                           static_cast<const arrow::ListArray&>(*array_).values());
  } else if (type.id == TypeId::Map) {
    const auto& entries = static_cast<const arrow::StructArray&>(
        *static_cast<const arrow::ListArray&>(*array_).values());
    for (const int side : {0, 1})
      children_.emplace_back(type.fields[side].type, entries.field(side));
  }
}

void JsonValues::append(int64_t row, std::string& out) const {
  if (type_->id == TypeId::Unknown || array_->IsNull(row)) {
    out += "null";
    return;
  }
  switch (type_->id) {
    case TypeId::Int: return append_number<int32_t>(*array_, row, out);
    case TypeId::Long: return append_number<int64_t>(*array_, row, out);
    case TypeId::Float: return append_number<float>(*array_, row, out);
    case TypeId::Double: return append_number<double>(*array_, row, out);
    case TypeId::String:
      return append_json_string(out, static_cast<const arrow::BinaryArray&>(*array_).GetView(row));
    case TypeId::Variant:
      return append_variant_json(out, VariantReader().read(VariantValues(*array_->data())[row]));
    case TypeId::Geometry:
    case TypeId::Geography:
      return append_json_string(out, to_wkt(BinaryValues(*array_->data())[row]));
    case TypeId::Struct: return append_struct(row, out);
    case TypeId::List:
    case TypeId::Map: return append_items(row, out);
    case TypeId::Boolean:
    case TypeId::Decimal: out += format_value(*type_, value_at(*type_, *array_, row)); return;
    default:
      out += '"';
      out += format_value(*type_, value_at(*type_, *array_, row));
      out += '"';
  }
}

void JsonValues::append_struct(int64_t row, std::string& out) const {
  out += '{';
  for (size_t i = 0; i < children_.size(); ++i) {
    if (i > 0) out += ',';
    out += names_[i];
    children_[i].append(row, out);
  }
  out += '}';
}

void JsonValues::append_items(int64_t row, std::string& out) const {
  const bool is_map = type_->id == TypeId::Map;
  const int32_t* offsets = array_->data()->GetValues<int32_t>(1) + row;
  out += is_map ? '{' : '[';
  for (int32_t item = offsets[0]; item < offsets[1]; ++item) {
    if (item > offsets[0]) out += ',';
    if (is_map) children_.front().append_as_name(item, out);
    children_.back().append(item, out);
  }
  out += is_map ? '}' : ']';
}

void JsonValues::append_as_name(int64_t row, std::string& out) const {
  const size_t start = out.size();
  append(row, out);
  if (out[start] != '"') {
    const std::string json = out.substr(start);
    out.resize(start);
    append_json_string(out, json);
  }
  out += ':';
}

}  // namespace serac::following
