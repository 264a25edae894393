#include "base/properties.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace serac {
namespace {

[[noreturn]] void refuse(std::string_view key, std::string_view value, std::string_view expected) {
  fail(ErrorKind::Invalid, "{} must be {}, not '{}'", key, expected, value);
}

std::optional<double> unit_in_bytes(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const size_t prefix = std::string_view("kmgt").find(unit[0]);
  const std::string_view rest = unit.substr(1);
  if (prefix == std::string_view::npos) return std::nullopt;
  if (rest == "b") return std::pow(1000.0, prefix + 1);
  if (rest == "ib" || rest.empty()) return std::pow(1024.0, prefix + 1);
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> find_property(const Properties& properties, std::string_view key) {
  const auto found = properties.find(key);
  if (found == properties.end()) return std::nullopt;
  return found->second;
}

std::string first_property(const Properties& properties,
                           std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const auto value = find_property(properties, key);
    if (value && !value->empty()) return std::string(*value);
  }
  return {};
}

Properties properties_under(const Properties& properties, std::string_view prefix) {
  Properties found;
  for (const auto& [key, value] : properties) {
    if (key.starts_with(prefix)) found.emplace(key.substr(prefix.size()), value);
  }
  return found;
}

Properties overlaid(const Properties& under, Properties over) {
  over.insert(under.begin(), under.end());
  return over;
}

std::vector<std::string> keys_only_in(const Properties& these, const Properties& others) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : these) {
    if (!others.contains(key)) keys.push_back(key);
  }
  return keys;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool bool_property(const Properties& properties, std::string_view key, bool fallback) {
  const auto text = find_property(properties, key);
  if (!text) return fallback;
  if (equals_ignoring_case(*text, "true")) return true;
  if (equals_ignoring_case(*text, "false")) return false;
  refuse(key, *text, "true or false");
}

int64_t integer_property(const Properties& properties, std::string_view key, int64_t fallback,
                         int64_t minimum) {
  const auto text = find_property(properties, key);
  if (!text) return fallback;
  const auto value = parse_integer(*text);
  if (!value || *value < minimum) {
    refuse(key, *text, std::format("a whole number of at least {}", minimum));
  }
  return *value;
}

double double_property(const Properties& properties, std::string_view key, double fallback) {
  const auto text = find_property(properties, key);
  if (!text) return fallback;
  const auto value = parse_double(*text);
  if (!value || !std::isfinite(*value)) refuse(key, *text, "a number");
  return *value;
}

int64_t size_property(const Properties& properties, std::string_view key, int64_t fallback) {
  const auto text = find_property(properties, key);
  if (!text) return fallback;
  const size_t digits = std::min(text->find_first_not_of("0123456789."), text->size());
  const auto number = parse_double(text->substr(0, digits));
  const auto unit = unit_in_bytes(to_lower(trim(text->substr(digits))));
  if (!number || !unit || *number * *unit > 0x1p62) refuse(key, *text, "a size such as 512MB");
  return static_cast<int64_t>(*number * *unit);
}

}  // namespace serac
