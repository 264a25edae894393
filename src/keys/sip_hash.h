#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/bytes.h"

namespace serac {

/// Aumasson and Bernstein's SipHash-2-4, with 128 bits of output.
inline std::array<uint64_t, 2> sip_hash_128(const std::array<uint64_t, 2>& key,
                                            std::string_view bytes) {
  uint64_t a = key[0] ^ 0x736F6D6570736575;
  uint64_t b = key[1] ^ 0x646F72616E646F6D ^ 0xEE;
  uint64_t c = key[0] ^ 0x6C7967656E657261;
  uint64_t d = key[1] ^ 0x7465646279746573;
  const auto stir = [&](int rounds) {
    for (; rounds > 0; --rounds) {
      a += b;
      b = std::rotl(b, 13) ^ a;
      c += d;
      d = std::rotl(d, 16) ^ c;
      a = std::rotl(a, 32) + d;
      d = std::rotl(d, 21) ^ a;
      c += b;
      b = std::rotl(b, 17) ^ c;
      c = std::rotl(c, 32);
    }
    return a ^ b ^ c ^ d;
  };
  const auto absorb = [&](uint64_t word) {
    d ^= word;
    stir(2);
    a ^= word;
  };
  const uint64_t length = bytes.size();
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    absorb(load_little_endian<uint64_t>(bytes.data()));
  }
  uint64_t last = length << 56;
  for (size_t i = 0; i < bytes.size(); ++i)
    last |= uint64_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
  absorb(last);
  c ^= 0xEE;
  const uint64_t first = stir(4);
  b ^= 0xDD;
  return {first, stir(4)};
}

}  // namespace serac
