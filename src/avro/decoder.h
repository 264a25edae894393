#pragma once

#include <cstdint>
#include <string_view>

#include "avro/schema.h"
#include "base/bytes.h"

namespace serac::avro {

[[noreturn]] void fail_malformed();

/// Reads Avro's binary encoding from memory. Every read is checked against the end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : next_(bytes.begin()), end_(bytes.end()) {}

  size_t remaining() const { return end_ - next_; }

  int64_t read_long() {
    if (next_ != end_ && (*next_ & 0x80) == 0) [[likely]] {
      const int64_t small = static_cast<uint8_t>(*next_++);
      return (small >> 1) ^ -(small & 1);
    }
    uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      if (next_ == end_ || shift > 63) fail_malformed();
      const auto byte = static_cast<uint8_t>(*next_++);
      bits |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<int64_t>(bits >> 1) ^ -static_cast<int64_t>(bits & 1);
    }
  }

  int32_t read_int() {
    const int64_t value = read_long();
    if (value != static_cast<int32_t>(value)) fail_malformed();
    return static_cast<int32_t>(value);
  }

  std::string_view read_fixed(uint64_t size) {
    if (size > remaining()) fail_malformed();
    next_ += size;
    return {next_ - size, size};
  }

  std::string_view read_bytes() { return read_fixed(read_long()); }
  bool read_boolean() { return read_fixed(1)[0] != 0; }
  float read_float() { return load_little_endian<float>(&read_fixed(4)[0]); }
  double read_double() { return load_little_endian<double>(&read_fixed(8)[0]); }

  /// Reads a union's tag, if `node` is one. Returns the type of the value that follows, or null
  /// for a null.
  const Node* read_branch(const Node& node) {
    const Node* branch = &node;
    if (node.kind == Kind::Union) {
      const auto index = static_cast<uint64_t>(read_long());
      if (index >= node.children.size()) fail_malformed();
      branch = &node.children[index];
    }
    return branch->kind == Kind::Null ? nullptr : branch;
  }

  /// Calls `read_item` for each item of an array or map.
  template <typename ReadItem>
  void read_items(ReadItem read_item) {
    while (int64_t count = read_block_header().count) {
      for (; count > 0; --count) read_item();
    }
  }

  void skip(const Node& node);
  void skip_varints(int64_t count);

  struct BlockHeader {
    int64_t count;
    /// Negative if not given.
    int64_t bytes;
  };

  /// Starts a block of an array's or map's items. The last block is empty.
  BlockHeader read_block_header() {
    const int64_t count = read_long();
    const uint64_t items = count < 0 ? -static_cast<uint64_t>(count) : count;
    if (items > remaining()) fail_malformed();
    return {static_cast<int64_t>(items), count < 0 ? read_long() : -1};
  }

 private:
  void skip_items(const Node& collection);

  const char* next_;
  const char* end_;
};

}  // namespace serac::avro
