#include "migrate/text/text_format.h"

#include <charconv>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"

namespace serac::hive {
namespace {

/// The character itself, its number as Hive takes it, or as DDL spells it: \t, \001.
char character_of(std::string_view key, std::string_view text) {
  if (const auto number = parse_integer(text); number >= -128 && number <= 127) {
    return static_cast<char>(*number);
  }
  if (text.size() == 1) return text[0];
  if (text == "\\t") return '\t';
  if (text == "\\n") return '\n';
  if (text == "\\\\") return '\\';
  uint8_t octal = 0;
  if (text.starts_with('\\')) {
    const auto [end, error] = std::from_chars(text.begin() + 1, text.end(), octal, 8);
    if (error == std::errc() && end == text.end()) return static_cast<char>(octal);
  }
  fail(ErrorKind::Invalid, "{} must be one byte, such as ',', \\t or \\001, not '{}'", key, text);
}

bool names_latin1(std::string_view encoding) {
  const std::string name = to_lower(encoding);
  if (name == "iso-8859-1" || name == "latin1") return true;
  if (name == "utf-8" || name == "utf8") return false;
  fail(ErrorKind::Unsupported, "serialization.encoding must be UTF-8 or ISO-8859-1, not '{}'",
       encoding);
}

}  // namespace

TextFormat text_format_of(const Properties& serde) {
  TextFormat format;
  for (const auto& [key, value] : serde) {
    if (key == "field.delim") {
      format.delimiters[0] = character_of(key, value);
    } else if (key == "serialization.format") {
      if (!serde.contains("field.delim")) format.delimiters[0] = character_of(key, value);
    } else if (key == "collection.delim" || key == "colelction.delim") {  // so spelled until Hive 3
      format.delimiters[1] = character_of(key, value);
    } else if (key == "mapkey.delim") {
      format.delimiters[2] = character_of(key, value);
    } else if (key == "escape.delim") {
      format.escape = character_of(key, value);
    } else if (key == "serialization.null.format") {
      format.null = value;
    } else if (key == "skip.header.line.count") {
      format.header_lines = integer_property(serde, key, 0);
    } else if (key == "serialization.encoding") {
      format.is_latin1 = names_latin1(value);
    } else if (key != "line.delim" || character_of(key, value) != '\n') {
      fail(ErrorKind::Unsupported,
           "the SerDe property {} is not among field.delim, collection.delim, mapkey.delim, "
           "escape.delim, serialization.null.format, serialization.encoding and "
           "skip.header.line.count",
           key);
    }
  }
  return format;
}

}  // namespace serac::hive
