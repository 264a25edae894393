#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace serac::parquet_read {

/// Throws ErrorKind::Corrupt.
[[noreturn]] void corrupt(std::string_view problem);

/// Takes bytes from the front of a range, and never leaves it.
class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) corrupt("encoded data ends too soon");
    const std::string_view taken(rest_.begin(), rest_.begin() + count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint8_t byte() { return static_cast<uint8_t>(take(1)[0]); }

  /// Bytes that follow their four-byte length.
  std::string_view sized() { return take(load_little_endian<uint32_t>(take(4).data())); }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t next = byte();
      value |= static_cast<uint64_t>(next & 0x7f) << shift;
      if (next < 0x80) return value;
    }
    corrupt("an encoded integer is too long");
  }

  int64_t zigzag() {
    const uint64_t value = varint();
    return static_cast<int64_t>((value >> 1) ^ -(value & 1));
  }

 private:
  std::string_view rest_;
};

}  // namespace serac::parquet_read
