#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "serac/schema.h"
#include "text/json_scan.h"
#include "text/json_tree.h"

namespace serac::ingestion {

/// Reads the commonest records in one sweep, with no tree: objects that have each of a table's
/// columns in its order, with no nesting and no escapes.
class FlatJson {
 public:
  explicit FlatJson(const std::vector<Field>& columns) {
    for (const Field& column : columns) {
      append_json_string(names_.emplace_back(), column.name);
      names_.back() += ':';
    }
  }

  /// Calls `put` with each column's place and value. Returns false, perhaps after some of those
  /// calls, at a record of another form, valid or not.
  template <typename Put>
  bool read(std::string_view json, Put put) const {
    if (!json.starts_with('{') || !json.ends_with('}') || names_.empty()) return false;
    // The closing brace ends every token but a string.
    size_t at = 1;
    for (size_t place = 0; place < names_.size(); ++place) {
      if (place > 0 && json[at++] != ',') return false;
      at += json[at] == ' ' ? 1 : 0;
      const std::string& name = names_[place];
      if (at + name.size() >= json.size() ||
          std::memcmp(&json[at], name.data(), name.size()) != 0) {
        return false;
      }
      at += name.size();
      at += json[at] == ' ' ? 1 : 0;
      text::JsonNode value;
      if (!read_scalar(json, at, value)) return false;
      put(place, value);
    }
    return at + 1 == json.size();
  }

 private:
  [[gnu::always_inline]] static bool read_scalar(std::string_view json, size_t& at,
                                                 text::JsonNode& value) {
    using Kind = text::JsonNode::Kind;
    if (json[at] == '"') {
      const size_t end = text::end_of_plain(json, ++at);
      if (end == json.size() || json[end] != '"') return false;
      value = {.kind = Kind::String, .text = {&json[at], end - at}};
      at = end + 1;
      return true;
    }
    const std::string_view rest(&json[at], json.size() - at);
    size_t length = text::number_length(rest);
    value.kind = length > 0 ? Kind::Number : rest.starts_with("null") ? Kind::Null : Kind::Boolean;
    if (length == 0) {
      length = value.kind == Kind::Null || rest.starts_with("true") ? 4
               : rest.starts_with("false")                          ? 5
                                                                    : 0;
    }
    value.text = {&json[at], length};
    at += length;
    return length > 0;
  }

  /// Each in quotes, with its colon.
  std::vector<std::string> names_;
};

}  // namespace serac::ingestion
