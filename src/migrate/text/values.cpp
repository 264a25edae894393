#include "migrate/text/values.h"

#include "base/text.h"
#include "spec/value_text.h"

namespace serac::hive {

Value value_of_text(const Type& type, std::string_view text) {
  if (type.id == TypeId::String || type.id == TypeId::Binary) return std::string(text);
  text = trim(text);
  return text.empty() ? Value() : parse_value(type, text);
}

std::optional<std::string> from_strict_base64(std::string_view text) {
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  if (text.size() % 4 == 1 || text.find_first_of("-_=") != text.npos) return std::nullopt;
  return from_base64(text);
}

}  // namespace serac::hive
