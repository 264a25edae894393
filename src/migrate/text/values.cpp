#include "migrate/text/values.h"

#include "base/text.h"
#include "spec/value_text.h"

namespace serac::hive {

Value value_of_text(const Type& type, std::string_view text) {
  if (type.id == TypeId::String || type.id == TypeId::Binary) return std::string(text);
  text = trim(text);
  return text.empty() ? Value() : parse_value(type, text);
}

std::optional<std::string> from_base64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  if (text.size() % 4 == 1) return std::nullopt;
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char digit : text) {
    const size_t value = kDigits.find(digit);
    if (value == kDigits.npos) return std::nullopt;
    bits = bits << 6 | value;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

}  // namespace serac::hive
