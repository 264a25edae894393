#include "scan/deleted_rows.h"

#include <bit>

#include "base/bytes.h"

namespace serac {

DeletedRows::DeletedRows(std::span<const uint8_t> flags) : bits_((flags.size() + 63) / 64) {
  // The product gathers the low bit of each of eight bytes in its highest byte.
  constexpr uint64_t kLowBits = 0x0101010101010101;
  constexpr uint64_t kGather = 0x0102040810204080;
  size_t row = 0;
  for (; row + 8 <= flags.size(); row += 8) {
    const uint64_t cleared = ~load_little_endian<uint64_t>(&flags[row]) & kLowBits;
    bits_[row / 64] |= ((cleared * kGather) >> 56) << (row % 64);
  }
  for (; row < flags.size(); ++row) bits_[row / 64] |= uint64_t{flags[row] == 0} << (row % 64);
}

void DeletedRows::clear_in(std::span<uint8_t> flags) const {
  for (size_t word = 0; word < bits_.size(); ++word) {
    for (uint64_t left = bits_[word]; left != 0; left &= left - 1) {
      flags[word * 64 + std::countr_zero(left)] = 0;
    }
  }
}

}  // namespace serac
