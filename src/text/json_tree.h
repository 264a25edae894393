#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/input_limits.h"

namespace serac::text {

/// A value in a JsonTree. Its members or items follow it in memory.
struct JsonNode {
  enum class Kind : uint8_t { Null, Boolean, Number, String, Array, Object };
  Kind kind = Kind::Null;
  /// The number of nodes that it takes, itself included.
  uint32_t size = 1;
  /// Of an object's member.
  std::string_view key{};
  /// A string without its quotes and escapes. All else as it was written.
  std::string_view text{};

  const JsonNode* first_child() const { return this + 1; }
  /// Also the end of its children.
  const JsonNode* next_sibling() const { return this + size; }

  /// Of an object. Null where it is absent or null.
  const JsonNode* find(std::string_view name) const {
    for (const JsonNode* member = first_child(); kind == Kind::Object && member != next_sibling();
         member = member->next_sibling()) {
      if (member->key == name) return member->kind == Kind::Null ? nullptr : member;
    }
    return nullptr;
  }
};

inline auto children_of(const JsonNode& parent) {
  struct Iterator {
    const JsonNode* node;
    const JsonNode& operator*() const { return *node; }
    void operator++() { node = node->next_sibling(); }
    bool operator==(const Iterator&) const = default;
  };
  struct Range {
    const JsonNode& parent;
    Iterator begin() const { return {parent.first_child()}; }
    Iterator end() const { return {parent.next_sibling()}; }
  };
  return Range{parent};
}

/// Parses JSON, and keeps numbers as text so that no digit is lost. NaN and Infinity are numbers.
class JsonTree {
 public:
  JsonTree() = default;
  explicit JsonTree(int max_depth) : max_depth_(max_depth) {}

  /// Valid as long as the text is, and until the next call. Throws ErrorKind::Invalid.
  const JsonNode& parse(std::string_view json);

 private:
  void parse_value(std::string_view key, int depth);
  void parse_nested(std::string_view own_key, char open, int depth);
  std::string_view parse_string();
  std::string_view parse_escaped_string(size_t start);
  void parse_escape();
  char32_t parse_code_unit();
  JsonNode::Kind parse_word();
  char peek_token();
  [[noreturn]] void fail_expecting(std::string_view what) const;

  int max_depth_ = kMaxJsonDepth;
  std::string_view json_;
  size_t at_ = 0;
  /// The first `count_` are in use.
  std::vector<JsonNode> nodes_;
  size_t count_ = 0;
  std::string unescaped_;
};

}  // namespace serac::text
