#include "datafile/parquet_write/bit_packing.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace serac {
namespace {

constexpr size_t kGroup = 8;

char* put_varint(uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

/// With the width a constant, a group unrolls into a few shifts.
template <typename T, size_t kBits>
void pack_groups(const T* values, size_t groups, char* out) {
  for (; groups > 0; --groups, values += kGroup, out += kBits) {
    uint64_t word = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) {
      const size_t shift = i * kBits % 64;
      word |= uint64_t{values[i]} << shift;
      if (shift + kBits >= 64 || i + 1 == kGroup) {
        std::memcpy(out + i * kBits / 64 * 8, &word, sizeof word);
        word = shift + kBits > 64 ? uint64_t{values[i]} >> (64 - shift) : 0;
      }
    }
    if ((kGroup - 1) * kBits % 64 + kBits > 64) {
      std::memcpy(out + kBits / 8 * 8, &word, sizeof word);
    }
  }
}

template <typename T>
char* pack(std::span<const T> values, int bits, char* out) {
  static constexpr auto kPackers = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{&pack_groups<T, kIndex + 1>...};
  }(std::make_index_sequence<8 * sizeof(T)>());
  const auto packer = kPackers[bits - 1];
  const size_t groups = values.size() / kGroup;
  packer(values.data(), groups, out);
  out += groups * bits;
  if (values.size() % kGroup == 0) return out;
  std::array<T, kGroup> last{};
  std::ranges::copy(values.subspan(groups * kGroup), last.begin());
  packer(last.data(), 1, out);
  return out + bits;
}

template <typename T>
char* pack_hybrid(std::span<const T> values, int bits, char* out) {
  // A shorter run saves nothing once the page is compressed, and is slower to read.
  const size_t shortest_run = std::max<size_t>(kGroup, 64 / bits);
  size_t written = 0;
  const auto pack_until = [&](size_t end) {
    if (end == written) return;
    out = put_varint((end - written + kGroup - 1) / kGroup << 1 | 1, out);
    out = pack(values.subspan(written, end - written), bits, out);
  };
  const auto repeats_for_a_group = [&](size_t start) {
    return std::memcmp(&values[start], &values[start + 1], (kGroup - 1) * sizeof(T)) == 0;
  };
  // Only the last packed run may end inside a group, so repeats are sought at whole groups.
  for (size_t start = 0; start + kGroup <= values.size();) {
    if (!repeats_for_a_group(start)) {
      start += kGroup;
      continue;
    }
    size_t end = start + kGroup;
    while (end + kGroup <= values.size() && repeats_for_a_group(end - 1)) end += kGroup - 1;
    while (end < values.size() && values[end] == values[start]) ++end;
    if (end - start < shortest_run) {
      start += (end - start) / kGroup * kGroup;
      continue;
    }
    pack_until(start);
    out = pack_one_run(values[start], end - start, bits, out);
    written = start = end;
  }
  pack_until(values.size());
  return out;
}

}  // namespace

char* pack_bits(std::span<const uint8_t> values, int bits, char* out) {
  return pack(values, bits, out);
}

char* pack_runs(std::span<const uint8_t> values, int bits, char* out) {
  return pack_hybrid(values, bits, out);
}

char* pack_runs(std::span<const uint32_t> values, int bits, char* out) {
  return pack_hybrid(values, bits, out);
}

char* pack_one_run(uint32_t value, size_t count, int bits, char* out) {
  out = put_varint(count << 1, out);
  std::memcpy(out, &value, sizeof value);
  return out + (bits + 7) / 8;
}

}  // namespace serac
