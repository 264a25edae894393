#include "variant/json_text.h"

#include <cmath>

#include "base/bytes.h"
#include "base/json.h"
#include "spec/schema.h"
#include "spec/value_text.h"

namespace serac {
namespace {

struct PrimitiveText {
  std::string text;
  bool is_quoted = true;
};

PrimitiveText primitive_text(const VariantView& value) {
  using enum VariantKind;
  const auto time = [&](TypeId id) { return PrimitiveText{format_value({id}, value.integer())}; };
  const auto real = [](TypeId id, double number) {
    return PrimitiveText{format_value({id}, number), !std::isfinite(number)};
  };
  const std::string_view bytes = value.bytes();
  switch (value.kind()) {
    case Null: return {"null", false};
    case True: return {"true", false};
    case False: return {"false", false};
    case Float: return real(TypeId::Float, load_little_endian<float>(bytes.data()));
    case Double: return real(TypeId::Double, load_little_endian<double>(bytes.data()));
    case Decimal4:
    case Decimal8:
    case Decimal16: return {format_value(decimal_type(38, value.scale()), value.unscaled()), false};
    case Date: return time(TypeId::Date);
    case Time: return time(TypeId::Time);
    case Timestamp: return time(TypeId::Timestamp);
    case TimestampTz: return time(TypeId::TimestampTz);
    case TimestampNs: return time(TypeId::TimestampNs);
    case TimestampTzNs: return time(TypeId::TimestampTzNs);
    case Binary: return {format_value({TypeId::Binary}, std::string(bytes))};
    case Uuid: return {format_value({TypeId::Uuid}, std::string(bytes))};
    case String: return {std::string(bytes)};
    default: return {std::to_string(value.integer()), false};
  }
}

}  // namespace

void append_variant_json(std::string& out, const VariantView& value) {
  if (value.kind() == VariantKind::String) return append_json_string(out, value.bytes());
  if (!value.is_nested()) {
    const auto [text, is_quoted] = primitive_text(value);
    return is_quoted ? append_json_string(out, text) : void(out += text);
  }
  const bool is_object = value.kind() == VariantKind::Object;
  out += is_object ? '{' : '[';
  for (uint32_t index = 0; index < value.size(); ++index) {
    if (index > 0) out += ',';
    if (is_object) {
      append_json_string(out, value.name(index));
      out += ':';
    }
    append_variant_json(out, value.item(index));
  }
  out += is_object ? '}' : ']';
}

std::string variant_text(const VariantView& value) {
  if (!value.is_nested()) return primitive_text(value).text;
  std::string json;
  append_variant_json(json, value);
  return json;
}

}  // namespace serac
