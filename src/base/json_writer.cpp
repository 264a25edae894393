#include <algorithm>

#include "base/json.h"
#include "base/text.h"

namespace serac {

void append_json_string(std::string& out, std::string_view value) {
  const auto needs_escape = [](char c) {
    return c == '"' || c == '\\' || static_cast<uint8_t>(c) < 0x20;
  };
  out += '"';
  while (true) {
    const auto* special = std::ranges::find_if(value, needs_escape);
    out.append(value.begin(), special);
    if (special == value.end()) break;
    switch (*special) {
      case '"': out += "\\\""; break;
      case '\\': out += "\\\\"; break;
      case '\n': out += "\\n"; break;
      case '\r': out += "\\r"; break;
      case '\t': out += "\\t"; break;
      default: out += "\\u00" + to_hex({special, 1});
    }
    value = {special + 1, value.end()};
  }
  out += '"';
}

void JsonWriter::separate() {
  if (!text_.empty() && !std::string_view("{[:").contains(text_.back())) text_ += ',';
}

JsonWriter& JsonWriter::strings(std::span<const std::string> values) {
  begin_array();
  for (const std::string& value : values) string(value);
  return end_array();
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  text_ += json;
  return *this;
}

JsonWriter& JsonWriter::begin_object() { return raw("{"); }
JsonWriter& JsonWriter::begin_array() { return raw("["); }
JsonWriter& JsonWriter::number(int64_t value) { return raw(std::to_string(value)); }
JsonWriter& JsonWriter::boolean(bool value) { return raw(value ? "true" : "false"); }

JsonWriter& JsonWriter::end_object() {
  text_ += '}';
  return *this;
}

JsonWriter& JsonWriter::end_array() {
  text_ += ']';
  return *this;
}

JsonWriter& JsonWriter::string(std::string_view value) {
  separate();
  append_json_string(text_, value);
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  text_ += ':';
  return *this;
}

JsonWriter& JsonWriter::properties(const Properties& values) {
  begin_object();
  for (const auto& [name, value] : values) key(name).string(value);
  return end_object();
}

}  // namespace serac
