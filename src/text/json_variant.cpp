#include "text/json_variant.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "spec/value.h"
#include "text/source_file.h"

namespace serac::text {
namespace {

void add_whole_number(int64_t value, VariantBuilder& builder) {
  builder.add_integer(std::in_range<int8_t>(value)    ? VariantKind::Int8
                      : std::in_range<int16_t>(value) ? VariantKind::Int16
                      : std::in_range<int32_t>(value) ? VariantKind::Int32
                                                      : VariantKind::Int64,
                      value);
}

/// False if no integer or decimal holds it. That includes -0.0.
bool add_exact_number(std::string_view number, VariantBuilder& builder) {
  const bool is_negative = number.starts_with('-');
  Int128 unscaled = 0;
  int digits = 0;
  int scale = -1;
  for (const char byte : number.substr(is_negative ? 1 : 0)) {
    if (byte == '.') {
      scale = 0;
      continue;
    }
    digits += digits > 0 || byte != '0' ? 1 : 0;
    scale += scale >= 0 ? 1 : 0;
    if (!is_digit(byte) || std::max(digits, scale) > kMaxDecimalDigits) return false;
    unscaled = unscaled * 10 + (byte - '0');
  }
  if (is_negative && unscaled == 0 && scale >= 0) return false;
  if (is_negative) unscaled = -unscaled;
  if (scale < 0 && unscaled == static_cast<int64_t>(unscaled)) {
    add_whole_number(static_cast<int64_t>(unscaled), builder);
  } else {
    builder.add_decimal(decimal_kind(std::max(digits, scale)), unscaled, std::max(scale, 0));
  }
  return true;
}

void add_json(const JsonNode& json, VariantBuilder& builder) {
  switch (json.kind) {
    case JsonNode::Kind::Null: return builder.add(VariantKind::Null);
    case JsonNode::Kind::Boolean:
      return builder.add(json.text == "true" ? VariantKind::True : VariantKind::False);
    case JsonNode::Kind::String: return builder.add(VariantKind::String, json.text);
    case JsonNode::Kind::Number: {
      if (add_exact_number(json.text, builder)) return;
      const std::optional<double> real = parse_double(json.text);
      if (!real) fail(ErrorKind::Invalid, "{} is beyond a double's range", excerpt(json.text));
      return builder.add_double(*real);
    }
    default: break;
  }
  const bool is_object = json.kind == JsonNode::Kind::Object;
  builder.open(is_object ? VariantKind::Object : VariantKind::Array);
  for (const JsonNode& item : children_of(json)) {
    if (is_object) builder.name_next(item.key);
    add_json(item, builder);
  }
  builder.close();
}

}  // namespace

EncodedVariant to_variant(const JsonNode& json, VariantBuilder& builder) {
  builder.clear();
  add_json(json, builder);
  return builder.finish();
}

}  // namespace serac::text
