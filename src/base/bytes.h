#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace serac {

static_assert(std::endian::native == std::endian::little);

inline constexpr int64_t kMiB = int64_t{1} << 20;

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

}  // namespace serac
