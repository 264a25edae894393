#include "scan/key_maps.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>

#include "base/bytes.h"

namespace serac {
namespace {

constexpr uint64_t kMostDenseBitsPerKey = 128;
constexpr uint64_t kHashedBitsPerKey = 16;

uint64_t hash_of(int64_t key) {
  const uint64_t mixed = static_cast<uint64_t>(key) * kGoldenRatio;
  return (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93U;
}

uint64_t hash_of(std::string_view key) { return std::hash<std::string_view>()(key); }

uint64_t distance(int64_t from, int64_t to) {
  return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

void set_bit(std::vector<uint64_t>& bits, uint64_t bit) {
  bits[bit / 64] |= uint64_t{1} << bit % 64;
}

/// Lists the rows whose bit is set, without a branch.
template <typename Integer, typename BitOf>
size_t list_set(const uint64_t* bits, std::span<const Integer> keys, BitOf bit_of, uint32_t* rows) {
  size_t count = 0;
  for (size_t row = 0; row < keys.size(); ++row) {
    const uint64_t bit = bit_of(keys[row]);
    rows[count] = row;
    count += (bits[bit / 64] >> bit % 64) & 1;
  }
  return count;
}

}  // namespace

IntegerMap::IntegerMap(std::span<const Entry> entries) {
  if (!entries.empty()) {
    const auto [lowest, highest] = std::ranges::minmax(entries, {}, &Entry::key);
    lowest_ = lowest.key;
    end_ = distance(lowest.key, highest.key);
  }
  if (end_ > kMostDenseBitsPerKey * entries.size()) {
    slots_.resize(std::bit_ceil(2 * entries.size()));
    bits_.resize(std::bit_ceil(kHashedBitsPerKey * entries.size() / 64 + 1));
    shift_ = 64 - std::countr_zero(bits_.size() * 64);
    for (const Entry& entry : entries) {
      set_bit(bits_, hash_of(entry.key) >> shift_);
      Entry& slot = slots_[slot_of(entry.key)];
      slot = {entry.key, std::max(slot.number, entry.number)};
    }
    return;
  }
  bits_.resize(++end_ / 64 + 1);
  for (const Entry& entry : entries) set_bit(bits_, distance(lowest_, entry.key));
  size_t rank = 0;
  ranks_.reserve(bits_.size());
  for (const uint64_t word : bits_)
    ranks_.push_back(std::exchange(rank, rank + std::popcount(word)));
  numbers_.resize(rank);
  for (const Entry& entry : entries) {
    int64_t& number = numbers_[rank_of(distance(lowest_, entry.key))];
    number = std::max(number, entry.number);
  }
}

size_t IntegerMap::rank_of(uint64_t bit) const {
  return ranks_[bit / 64] + std::popcount(bits_[bit / 64] & ((uint64_t{1} << bit % 64) - 1));
}

size_t IntegerMap::slot_of(int64_t key) const {
  const size_t mask = slots_.size() - 1;
  size_t i = hash_of(key) >> std::countl_zero(mask);
  while (slots_[i].number >= 0 && slots_[i].key != key) i = (i + 1) & mask;
  return i;
}

template <typename Integer>
std::vector<KeyHit> IntegerMap::find(std::span<const Integer> keys) const {
  const auto rows = std::make_unique_for_overwrite<uint32_t[]>(keys.size());
  const auto dense_bit = [lowest = lowest_, end = end_](int64_t key) {
    return std::min(distance(lowest, key), end);
  };
  const auto hashed_bit = [shift = shift_](int64_t key) { return hash_of(key) >> shift; };
  const std::span candidates(rows.get(),
                             is_dense() ? list_set(bits_.data(), keys, dense_bit, rows.get())
                                        : list_set(bits_.data(), keys, hashed_bit, rows.get()));
  if (!is_dense()) {
    const int shift = std::countl_zero(slots_.size() - 1);
    for (const uint32_t row : candidates) __builtin_prefetch(&slots_[hash_of(keys[row]) >> shift]);
  }
  std::vector<KeyHit> hits;
  hits.reserve(candidates.size());
  for (const uint32_t row : candidates) {
    const int64_t number =
        is_dense() ? numbers_[rank_of(dense_bit(keys[row]))] : slots_[slot_of(keys[row])].number;
    if (number >= 0) hits.push_back({row, number});
  }
  return hits;
}

std::vector<KeyHit> IntegerMap::find(const void* keys, size_t width, size_t count) const {
  return width == 4 ? find(std::span(static_cast<const int32_t*>(keys), count))
                    : find(std::span(static_cast<const int64_t*>(keys), count));
}

size_t IntegerMap::memory_bytes() const {
  return (bits_.size() + ranks_.size() + numbers_.size()) * sizeof(uint64_t) +
         slots_.size() * sizeof(Entry);
}

size_t BytesMap::slot_of(uint64_t hash, std::string_view key) const {
  const size_t mask = slots_.size() - 1;
  for (size_t i = hash & mask;; i = (i + 1) & mask) {
    const Slot& slot = slots_[i];
    if (slot.entry == 0) return i;
    if (slot.hash == hash && entries_.compare(slot.entry + sizeof(int64_t), key.size(), key) == 0) {
      return i;
    }
  }
}

void BytesMap::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
  const size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.entry == 0) continue;
    size_t i = slot.hash & mask;
    while (slots_[i].entry != 0) i = (i + 1) & mask;
    slots_[i] = slot;
  }
}

void BytesMap::put(std::string_view key, int64_t number) {
  const uint64_t hash = hash_of(key);
  Slot& slot = slots_[slot_of(hash, key)];
  if (slot.entry != 0) {
    char* known = entries_.data() + slot.entry;
    if (number > load_little_endian<int64_t>(known)) std::memcpy(known, &number, sizeof number);
    return;
  }
  slot = {hash, entries_.size()};
  append_little_endian(entries_, number);
  entries_ += key;
  if (++size_ * 2 > slots_.size()) grow();
}

std::vector<KeyHit> BytesMap::find(const EncodedKeys& keys) const {
  std::vector<KeyHit> hits;
  // Hashing a block of rows first lets their slots be fetched from memory side by side.
  std::array<uint64_t, 64> hashes{};
  for (size_t first = 0; first < keys.ends.size(); first += hashes.size()) {
    const size_t count = std::min(hashes.size(), keys.ends.size() - first);
    for (size_t i = 0; i < count; ++i) {
      hashes[i] = hash_of(keys[first + i]);
      __builtin_prefetch(&slots_[hashes[i] & (slots_.size() - 1)]);
    }
    for (size_t i = 0; i < count; ++i) {
      const size_t entry = slots_[slot_of(hashes[i], keys[first + i])].entry;
      if (entry != 0) hits.emplace_back(first + i, load_little_endian<int64_t>(&entries_[entry]));
    }
  }
  return hits;
}

}  // namespace serac
