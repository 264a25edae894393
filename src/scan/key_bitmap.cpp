#include "scan/key_bitmap.h"
#include "base/bytes.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <algorithm>
#include <atomic>
#include <bit>

namespace serac {
namespace {

/// Of a bit's number.
constexpr int kFewestPlaceBits = 16;
constexpr int kMostPlaceBits = 26;
constexpr uint64_t kBitsPerHashedKey = 32;

}  // namespace

KeyBitmap::KeyBitmap(std::optional<uint64_t> range, uint64_t expected_keys) {
  const bool is_narrow = range && std::bit_width(*range) <= kMostPlaceBits;
  const int bits =
      std::clamp(std::bit_width(is_narrow ? *range : expected_keys * kBitsPerHashedKey),
                 kFewestPlaceBits, kMostPlaceBits);
  shift_ = 64 - bits;
  // A narrow range keeps its order, so that sorted keys stay within a few cache lines.
  multiplier_ = is_narrow ? uint64_t{1} << shift_ : kGoldenRatio;
  words_.resize((size_t{1} << bits) / 32);
}

void KeyBitmap::add(int64_t key) {
  const uint64_t place = static_cast<uint64_t>(key) * multiplier_ >> shift_;
  const std::atomic_ref word(words_[place / 32]);
  const uint32_t bit = uint32_t{1} << place % 32;
  if ((word.load(std::memory_order_relaxed) & bit) == 0) {
    word.fetch_or(bit, std::memory_order_relaxed);
  }
}

void KeyBitmap::keep_members(const arrow::ArrayData& keys, std::span<uint8_t> flags) const {
  const auto test_each = [&](const auto* values, auto is_null) {
    // Copies, which the stores cannot alias, stay in registers.
    const uint32_t* words = words_.data();
    const uint64_t multiplier = multiplier_;
    const int shift = shift_;
    uint8_t* out = flags.data();
#pragma GCC unroll 4
    for (size_t row = 0, rows = flags.size(); row < rows; ++row) {
      const uint64_t place = static_cast<uint64_t>(int64_t{values[row]}) * multiplier >> shift;
      out[row] &= words[place / 32] >> place % 32 | is_null(row);
    }
  };
  const auto test = [&](const auto* values) {
    if (keys.GetNullCount() == 0) return test_each(values, [](size_t) { return false; });
    test_each(values, [&](size_t row) { return keys.IsNull(static_cast<int64_t>(row)); });
  };
  if (keys.GetNullCount() == keys.length) return;
  keys.type->byte_width() == 4 ? test(keys.GetValues<int32_t>(1))
                               : test(keys.GetValues<int64_t>(1));
}

}  // namespace serac
