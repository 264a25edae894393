#include "text/json_tree.h"

#include <charconv>

#include "base/error.h"
#include "text/decoder.h"
#include "text/json_scan.h"
#include "text/source_file.h"

namespace serac::text {

const JsonNode& JsonTree::parse(std::string_view json) {
  json_ = json;
  at_ = 0;
  count_ = 0;
  unescaped_.clear();
  // Escapes only shrink, so views of it stay valid.
  if (unescaped_.capacity() < json.size()) unescaped_.reserve(json.size());
  parse_value({}, 0);
  peek_token();
  if (at_ < json_.size()) fail_expecting("the end of the record");
  return nodes_.front();
}

void JsonTree::parse_nested(std::string_view own_key, char open, int depth) {
  if (depth > max_depth_) {
    fail(ErrorKind::Invalid, "the JSON is nested beyond the limit of {} levels", max_depth_);
  }
  const char close = open == '{' ? '}' : ']';
  const size_t start = at_++;
  if (count_ == nodes_.size()) nodes_.resize(2 * count_ + 16);
  const size_t index = count_++;
  for (bool first = true; peek_token() != close; first = false) {
    if (!first) {
      if (peek_token() != ',') fail_expecting(std::format("',' or '{}'", close));
      ++at_;
    }
    std::string_view key;
    if (close == '}') {
      if (peek_token() != '"') fail_expecting("a name in double quotes");
      key = parse_string();
      if (peek_token() != ':') fail_expecting("':'");
      ++at_;
    }
    parse_value(key, depth);
  }
  ++at_;
  nodes_[index] = {open == '{' ? JsonNode::Kind::Object : JsonNode::Kind::Array,
                   static_cast<uint32_t>(count_ - index), own_key,
                   json_.substr(start, at_ - start)};
}

std::string_view JsonTree::parse_escaped_string(size_t start) {
  const size_t unescaped_start = unescaped_.size();
  unescaped_ += json_.substr(start, at_ - start);
  while (!json_.substr(at_).starts_with('"')) {
    if (at_ == json_.size() || static_cast<uint8_t>(json_[at_]) < ' ') {
      fail_expecting("a closing quote");
    }
    if (json_[at_] == '\\') {
      parse_escape();
    } else {
      unescaped_ += json_[at_++];
    }
  }
  ++at_;
  return std::string_view(unescaped_).substr(unescaped_start);
}

void JsonTree::parse_escape() {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (at_ + 1 < json_.size() && kLetters.contains(json_[at_ + 1])) {
    unescaped_ += kMeanings[kLetters.find(json_[at_ + 1])];
    at_ += 2;
    return;
  }
  char32_t code_point = parse_code_unit();
  if (code_point >= 0xD800 && code_point <= 0xDFFF) {
    const char32_t low = json_.substr(at_).starts_with("\\u") ? parse_code_unit() : 0;
    if (code_point > 0xDBFF || (low & 0xFC00) != 0xDC00) {
      fail(ErrorKind::Invalid, "a \\u escape in the JSON gives half a character");
    }
    code_point = 0x10000 + ((code_point & 0x3FF) << 10) + (low & 0x3FF);
  }
  append_utf8(unescaped_, code_point);
}

char32_t JsonTree::parse_code_unit() {
  constexpr size_t kLength = 6;
  const std::string_view escape = json_.substr(at_, kLength);
  uint16_t unit = 0;
  if (escape.size() < kLength || !escape.starts_with("\\u") ||
      std::from_chars(escape.begin() + 2, escape.end(), unit, 16).ptr != escape.end()) {
    fail_expecting("an escape such as \\n or \\u00e9");
  }
  at_ += kLength;
  return unit;
}

JsonNode::Kind JsonTree::parse_word() {
  const auto take = [this](std::string_view word) {
    const bool next = json_.substr(at_).starts_with(word);
    at_ += next ? word.size() : 0;
    return next;
  };

  if (take("null")) return JsonNode::Kind::Null;
  if (take("true") || take("false")) return JsonNode::Kind::Boolean;
  if (take("NaN") || take("Infinity") || take("-Infinity")) return JsonNode::Kind::Number;
  fail_expecting("a value");
}

void JsonTree::fail_expecting(std::string_view what) const {
  const std::string found = at_ < json_.size() ? excerpt(json_.substr(at_)) : "the record's end";
  fail(ErrorKind::Invalid, "this is not valid JSON: expected {}, but found {}", what, found);
}

}  // namespace serac::text
