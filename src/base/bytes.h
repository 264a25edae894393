#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace serac {

static_assert(std::endian::native == std::endian::little);

inline constexpr int64_t kMiB = int64_t{1} << 20;

/// 2^64 over the golden ratio. The high bits of a product with it are a hash.
inline constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

template <typename T>
T load_little_endian(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
T load_big_endian(const void* bytes) {
  return std::byteswap(load_little_endian<T>(bytes));
}

template <typename T>
void append_little_endian(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Seven bits to a byte, the lowest first.
inline void append_varint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

/// SplitMix64's finaliser, which is one to one.
inline uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace serac
