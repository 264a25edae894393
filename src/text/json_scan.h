#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

// Finding the ends of JSON's strings and numbers.

namespace serac::text {

inline bool is_plain_in_string(char byte) {
  return byte != '"' && byte != '\\' && static_cast<uint8_t>(byte) >= ' ';
}

/// Where the first byte from `at` on is that is not plain, or else the end.
[[gnu::always_inline]] inline size_t end_of_plain(std::string_view text, size_t at) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  // A borrow can only flag bytes that follow one that is rightly flagged.
  const auto below = [](uint64_t word, uint8_t limit) { return (word - kOnes * limit) & ~word; };
  for (; at + 8 <= text.size(); at += 8) {
    const auto word = load_little_endian<uint64_t>(text.data() + at);
    const uint64_t flags =
        (below(word ^ kOnes * '"', 1) | below(word ^ kOnes * '\\', 1) | below(word, ' ')) &
        kOnes << 7;
    if (flags != 0) return at + std::countr_zero(flags) / 8;
  }
  while (at < text.size() && is_plain_in_string(text[at])) ++at;
  return at;
}

/// The length of the number at the start of the text, or 0.
[[gnu::always_inline]] inline size_t number_length(std::string_view text) {
  size_t at = 0;
  const auto take = [&](char one, char other) {
    const bool next = at < text.size() && (text[at] == one || text[at] == other);
    at += next ? 1 : 0;
    return next;
  };
  const auto take_digits = [&] {
    const size_t start = at;
    while (at < text.size() && text[at] >= '0' && text[at] <= '9') ++at;
    return at > start;
  };
  take('-', '-');
  if (!take('0', '0') && !take_digits()) return 0;
  if (take('.', '.') && !take_digits()) return 0;
  if (!take('e', 'E')) return at;
  take('+', '-');
  return take_digits() ? at : 0;
}

/// Skips white space. Gives 0 at the end.
[[gnu::always_inline]] inline char JsonTree::peek_token() {
  for (; at_ < json_.size(); ++at_) {
    const char byte = json_[at_];
    if (byte > ' ' || (byte != ' ' && byte != '\t' && byte != '\n' && byte != '\r')) return byte;
  }
  return '\0';
}

[[gnu::always_inline]] inline std::string_view JsonTree::parse_string() {
  const size_t start = at_ + 1;
  at_ = end_of_plain(json_, start);
  if (at_ == json_.size() || json_[at_] != '"') [[unlikely]]
    return parse_escaped_string(start);
  return {json_.data() + start, at_++ - start};
}

[[gnu::always_inline]] inline void JsonTree::parse_value(std::string_view key, int depth) {
  const char first = peek_token();
  if (first == '{' || first == '[') return parse_nested(key, first, depth + 1);
  JsonNode::Kind kind = JsonNode::Kind::String;
  std::string_view text;
  if (first == '"') {
    text = parse_string();
  } else {
    const size_t start = at_;
    at_ += number_length({json_.data() + start, json_.size() - start});
    kind = at_ > start ? JsonNode::Kind::Number : parse_word();
    text = {json_.data() + start, at_ - start};
  }
  if (count_ == nodes_.size()) nodes_.resize(2 * count_ + 16);
  nodes_[count_++] = {kind, 1, key, text};
}

}  // namespace serac::text
