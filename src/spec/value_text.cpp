#include "spec/value_text.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "spec/schema.h"
#include "spec/time_text.h"

namespace serac {
namespace {

std::optional<Value> parse_decimal(const Type& type, std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int64_t shift = type.scale;
  if (const size_t e = text.find_first_of("eE"); e != text.npos) {
    const auto exponent = parse_integer(text.substr(e + 1));
    if (!exponent || *exponent < -1000 || *exponent > 1000) return std::nullopt;
    shift += *exponent;
    text = text.substr(0, e);
  }
  std::string digits(text);
  if (const size_t point = digits.find('.'); point != digits.npos) {
    digits.erase(point, 1);
    shift -= static_cast<int64_t>(digits.size() - point);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789") != digits.npos) return std::nullopt;
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return Int128{0};
  for (; shift < 0 && digits.ends_with('0'); ++shift) digits.pop_back();
  if (shift < 0 || std::ssize(digits) + shift > type.precision) return std::nullopt;
  digits.append(shift, '0');
  Int128 unscaled = 0;
  for (const char digit : digits) unscaled = unscaled * 10 + (digit - '0');
  return negative ? -unscaled : unscaled;
}

std::string format_decimal(Int128 unscaled, int32_t scale) {
  std::string reversed;
  for (Int128 rest = unscaled; rest != 0 || std::ssize(reversed) <= scale; rest /= 10) {
    reversed += static_cast<char>('0' + std::abs(static_cast<int>(rest % 10)));
  }
  if (scale > 0) reversed.insert(scale, ".");
  if (unscaled < 0) reversed += '-';
  return {reversed.rbegin(), reversed.rend()};
}

std::string format_floating(TypeId id, double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const std::string text =
      id == TypeId::Float ? std::format("{}", static_cast<float>(value)) : std::format("{}", value);
  return text.find_first_of(".e") == text.npos ? text + ".0" : text;
}

std::optional<Value> parse_floating(TypeId id, std::string_view text) {
  const auto value = parse_double(text);
  if (!value || id == TypeId::Double) return value;
  const double rounded = static_cast<float>(*value);
  if (std::isinf(rounded) && !std::isinf(*value)) return std::nullopt;
  return rounded;
}

std::optional<Value> parse_bytes(const Type& type, std::string_view text) {
  std::string digits(text);
  if (type.id == TypeId::Uuid) std::erase(digits, '-');
  const auto bytes = from_hex(digits);
  const int64_t length = type.id == TypeId::Uuid ? 16 : type.length;
  if (bytes && type.id != TypeId::Binary && std::ssize(*bytes) != length) return std::nullopt;
  return bytes;
}

std::optional<Value> try_parse(const Type& type, std::string_view text) {
  if (is_temporal(type.id)) return parse_temporal(type.id, text);
  switch (type.id) {
    case TypeId::Boolean:
      if (equals_ignoring_case(text, "true")) return int64_t{1};
      if (equals_ignoring_case(text, "false")) return int64_t{0};
      return std::nullopt;
    case TypeId::Int: {
      const auto value = parse_integer(text);
      return value && std::in_range<int32_t>(*value) ? value : std::nullopt;
    }
    case TypeId::Long: return parse_integer(text);
    case TypeId::Float:
    case TypeId::Double: return parse_floating(type.id, text);
    case TypeId::Decimal: return parse_decimal(type, text);
    case TypeId::String: return std::string(text);
    case TypeId::Uuid:
    case TypeId::Fixed:
    case TypeId::Binary: return parse_bytes(type, text);
    default: return std::nullopt;
  }
}

/// Consumes the word before the quotes in DATE '2024-01-31' and its like, if it suits the type.
void accept_type_prefix(Tokens& tokens, TypeId id) {
  if (tokens.peek().kind != Token::Kind::Word || tokens.peek(1).kind != Token::Kind::String) return;
  const Token& word = tokens.peek();
  const bool suits =
      (word.is("DATE") && (id == TypeId::Date || is_timestamp(id))) ||
      (word.is("TIME") && id == TypeId::Time) || (word.is("TIMESTAMP") && is_timestamp(id)) ||
      (word.is("TIMESTAMP_NS") && is_timestamp(id)) || (word.is("TIMESTAMPTZ") && has_zone(id)) ||
      (word.is("UUID") && id == TypeId::Uuid);
  if (suits) tokens.next();
}

}  // namespace

Value parse_value(const Type& type, std::string_view text) {
  std::optional<Value> value = try_parse(type, text);
  if (!value) {
    fail(ErrorKind::Invalid, "'{}' is not a value of the type {}", first_code_points(text, 80),
         type.to_string());
  }
  return std::move(*value);
}

std::string format_value(const Type& type, const Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) {
    if (type.id == TypeId::Boolean) return *number != 0 ? "true" : "false";
    return is_temporal(type.id) ? format_temporal(type.id, *number) : std::to_string(*number);
  }
  if (const auto* number = std::get_if<double>(&value)) return format_floating(type.id, *number);
  if (const auto* number = std::get_if<Int128>(&value)) return format_decimal(*number, type.scale);
  if (is_null(value)) return "null";
  const auto& bytes = std::get<std::string>(value);
  if (type.id == TypeId::String) return bytes;
  std::string hex = to_hex(bytes);
  if (type.id == TypeId::Uuid && bytes.size() == 16) {
    for (const size_t dash : {20, 16, 12, 8}) hex.insert(dash, "-");
  }
  return hex;
}

Value parse_literal(Tokens& tokens, const Type& type) {
  if (tokens.accept("NULL")) return {};
  if (type.id == TypeId::Binary || type.id == TypeId::Fixed) {
    const bool is_hex = tokens.accept("X");
    const std::string text = tokens.string();
    return parse_value(type, is_hex ? text : to_hex(text));
  }
  accept_type_prefix(tokens, type.id);
  if (tokens.peek().kind == Token::Kind::String) return parse_value(type, tokens.next().text);
  if (type.id == TypeId::Boolean && (tokens.peek().is("true") || tokens.peek().is("false"))) {
    return parse_value(type, tokens.next().text);
  }
  if (is_numeric(type.id)) {
    const std::string sign = tokens.accept("-") ? "-" : tokens.accept("+") ? "+" : "";
    if (tokens.peek().kind == Token::Kind::Number) {
      return parse_value(type, sign + tokens.next().text);
    }
  }
  tokens.fail_expecting(std::format("a constant of the type {}", type.to_string()));
}

Value value_from_json(const Type& type, const Json& json) {
  if (json.is_null()) return {};
  if (json.is_string()) return parse_value(type, json.as_string());
  if (type.id == TypeId::Boolean || is_numeric(type.id)) return parse_value(type, json.text());
  fail(ErrorKind::Invalid, "{} is not a value of the type {}", first_code_points(json.text(), 80),
       type.to_string());
}

std::string value_to_json(const Type& type, const Value& value) {
  std::string text = format_value(type, value);
  const auto* floating = std::get_if<double>(&value);
  if (floating != nullptr && !std::isfinite(*floating)) {
    fail(ErrorKind::Invalid, "Iceberg's metadata cannot hold {}", text);
  }
  const bool is_bare =
      type.id == TypeId::Boolean || (is_numeric(type.id) && type.id != TypeId::Decimal);
  if (is_bare || is_null(value)) return text;
  return JsonWriter().string(text).take();
}

}  // namespace serac
