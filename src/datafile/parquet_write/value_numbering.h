#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "datafile/parquet_write/shredded_column.h"

namespace serac {

/// A value of up to eight bytes.
struct WordKey {
  uint64_t word = 0;

  /// Spreads a dense range of integers with almost no collisions.
  uint64_t hash() const { return word * kGoldenRatio; }
  bool operator==(const WordKey&) const = default;
};

/// A padded value of any length, which must outlive this. Short ones compare without a call.
struct BytesKey {
  explicit BytesKey(std::string_view value)
      : low(word_of(value, 0)), high(word_of(value, 8)), bytes(value) {}

  uint64_t hash() const {
    const auto mix = [](uint64_t state, uint64_t word) {
      return (std::rotl(state * kGoldenRatio, 29) ^ word);
    };
    uint64_t state = mix(low + bytes.size(), high);
    for (size_t start = 16; start < bytes.size(); start += 8) {
      state = mix(state, word_of(bytes, start));
    }
    return mix(state, state) * kGoldenRatio;
  }
  bool operator==(const BytesKey& other) const {
    return ((low ^ other.low) | (high ^ other.high) | (bytes.size() ^ other.bytes.size())) == 0 &&
           (bytes.size() <= 16 || bytes == other.bytes);
  }

  uint64_t low;
  uint64_t high;
  std::string_view bytes;
};

/// Numbers distinct values from 0, in the order in which they first come.
template <typename Key>
class ValueNumbering {
 public:
  uint32_t number(const Key& key) {
    for (size_t slot = key.hash() >> shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
      const uint32_t found = slots_[slot];
      if (found == kFree) [[unlikely]] {
        return add(key, slot);
      }
      if (keys_[found] == key) [[likely]] {
        return found;
      }
    }
  }

  const std::vector<Key>& keys() const { return keys_; }

 private:
  static constexpr uint32_t kFree = ~uint32_t{0};
  static constexpr int kFirstBits = 8;

  [[gnu::noinline]] uint32_t add(Key key, size_t slot) {
    const auto added = static_cast<uint32_t>(keys_.size());
    slots_[slot] = added;
    keys_.push_back(key);
    // A collision costs a mispredicted branch, so the table is sparse while that fits the cache.
    if (keys_.size() * (slots_.size() < (1U << 16) ? 16 : 3) > slots_.size()) grow();
    return added;
  }

  void grow() {
    shift_ -= 2;
    slots_.assign(slots_.size() * 4, kFree);
    for (uint32_t index = 0; index < keys_.size(); ++index) {
      size_t slot = keys_[index].hash() >> shift_;
      while (slots_[slot] != kFree) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = index;
    }
  }

  std::vector<uint32_t> slots_ = std::vector<uint32_t>(size_t{1} << kFirstBits, kFree);
  size_t shift_ = 64 - kFirstBits;
  std::vector<Key> keys_;
};

}  // namespace serac
