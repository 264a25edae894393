#include "write/utf8.h"

#include <simdjson.h>

namespace serac {
namespace {

bool is_ascii(std::string_view text) {
  uint8_t all = 0;
  for (const char byte : text) all |= static_cast<uint8_t>(byte);
  return all < 0x80;
}

}  // namespace

bool holds_only_utf8(const ShreddedColumn& column, int32_t entries) {
  const std::string_view all(column.values + column.offset(0),
                             column.values + column.offset(entries));
  if (is_ascii(all)) return true;
  // In valid text, a value can only be invalid by starting or ending inside a code point.
  const auto splits_code_point = [&](int32_t entry) {
    return column.offset(entry) < column.offset(entries) &&
           (column.values[column.offset(entry)] & 0xc0) == 0x80;
  };
  const bool all_valid = simdjson::validate_utf8(all);
  for (int32_t entry = 0; entry < entries; ++entry) {
    if (all_valid && !splits_code_point(entry) && !splits_code_point(entry + 1)) continue;
    if (column.is_present(entry) && !simdjson::validate_utf8(column.value(entry))) return false;
  }
  return true;
}

}  // namespace serac
