#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Each returns the end of what it wrote, and may scribble on the 32 bytes behind that.

namespace serac {

/// Packs values of `bits` bits, at least 1, lowest bit first, in whole groups of eight.
char* pack_bits(std::span<const uint8_t> values, int bits, char* out);

/// Parquet's hybrid of repeated and bit-packed runs.
char* pack_runs(std::span<const uint8_t> values, int bits, char* out);
char* pack_runs(std::span<const uint32_t> values, int bits, char* out);
/// As pack_runs() of `count` equal values.
char* pack_one_run(uint32_t value, size_t count, int bits, char* out);

/// No less than any of the above takes.
constexpr size_t max_packed_bytes(size_t count, int bits) {
  return (count / 8 + 2) * (static_cast<size_t>(bits) + 2) + 16;
}

}  // namespace serac
