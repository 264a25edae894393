#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Maps from keys to numbers that are not negative, for looking up whole columns. A key that is
// given twice keeps the higher number. Const methods are thread-safe.

namespace serac {

struct KeyHit {
  uint32_t row = 0;
  int64_t number = 0;
};

/// A bitmap rules out most absent keys. Where keys lie close together it is exact, and no hashing
/// is needed.
class IntegerMap {
 public:
  struct Entry {
    int64_t key = 0;
    int64_t number = -1;
  };
  explicit IntegerMap(std::span<const Entry> entries = {});

  /// The keys are signed integers of 4 or 8 bytes.
  std::vector<KeyHit> find(const void* keys, size_t width, size_t count) const;
  size_t memory_bytes() const;

 private:
  template <typename Integer>
  std::vector<KeyHit> find(std::span<const Integer> keys) const;
  bool is_dense() const { return slots_.empty(); }
  size_t rank_of(uint64_t bit) const;
  size_t slot_of(int64_t key) const;

  std::vector<uint64_t> bits_;
  /// If dense, a key's bit is its distance from the lowest, and `end_` is a bit that is clear.
  int64_t lowest_ = 0;
  uint64_t end_ = 0;
  /// How many bits are set before each word, and a number for each of those bits.
  std::vector<size_t> ranks_;
  std::vector<int64_t> numbers_;
  /// Otherwise a key's bit is its hash shifted by this, and the entries are in open addressing.
  int shift_ = 0;
  std::vector<Entry> slots_;
};

/// The keys of some rows, as bytes of which none is a prefix of another's.
struct EncodedKeys {
  std::string bytes;
  std::vector<size_t> ends;

  void end_key() { ends.push_back(bytes.size()); }
  std::string_view operator[](size_t row) const {
    const size_t start = row == 0 ? 0 : ends[row - 1];
    return {bytes.data() + start, ends[row] - start};
  }
};

class BytesMap {
 public:
  void put(std::string_view key, int64_t number);
  std::vector<KeyHit> find(const EncodedKeys& keys) const;
  size_t memory_bytes() const { return slots_.capacity() * sizeof(Slot) + entries_.capacity(); }

 private:
  struct Slot {
    uint64_t hash = 0;
    /// Into `entries_`, or 0 in an empty slot.
    size_t entry = 0;
  };

  size_t slot_of(uint64_t hash, std::string_view key) const;
  void grow();

  /// Open addressing: a power of two, at most half full.
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  size_t size_ = 0;
  /// After one unused byte: a number and a key, for each key.
  std::string entries_ = " ";
};

}  // namespace serac
