#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "keys/table_key.h"
#include "write/spill_file.h"

namespace serac {

inline constexpr int64_t kNoRowId = -1;

struct KeyEntry {
  KeyDigest key;
  /// Where its row is, in the owner's terms.
  int64_t place = 0;
  int64_t order = kNoOrder;
  int64_t row_id = kNoRowId;
};

/// Entries in no more words than their kind of key needs.
class KeyEntries {
 public:
  struct Shape {
    bool has_rest = true;
    bool has_order = false;
    bool has_row_id = false;

    size_t words() const { return 2 + has_rest + has_order + has_row_id; }
  };

  explicit KeyEntries(Shape shape) : shape_(shape), stride_(shape.words()) {}

  size_t size() const { return words_.size() / stride_; }
  void reserve(size_t count) { words_.reserve(count * stride_); }
  void push_back(const KeyEntry& entry) {
    words_.push_back(entry.key.hash);
    words_.push_back(entry.place);
    if (shape_.has_rest) words_.push_back(entry.key.rest);
    if (shape_.has_order) words_.push_back(entry.order);
    if (shape_.has_row_id) words_.push_back(entry.row_id);
  }
  void clear() { words_.clear(); }
  uint64_t hash_at(size_t index) const { return words_[index * stride_]; }
  KeyEntry operator[](size_t index) const {
    const uint64_t* word = &words_[index * stride_];
    KeyEntry entry{.key = {word[0]}, .place = static_cast<int64_t>(word[1])};
    word += 2;
    if (shape_.has_rest) entry.key.rest = *word++;
    if (shape_.has_order) entry.order = static_cast<int64_t>(*word++);
    if (shape_.has_row_id) entry.row_id = static_cast<int64_t>(*word);
    return entry;
  }

 private:
  friend class KeyRun;
  friend class KeyShares;
  Shape shape_;
  size_t stride_;
  std::vector<uint64_t> words_;
};

/// Entries by the leading bits of their hashes, so that two runs are matched in one sweep. Those of
/// one key keep their order. Const methods are thread-safe.
class KeyRun {
 public:
  /// There are fewer than 2^32.
  explicit KeyRun(const KeyEntries& entries);
  KeyRun(KeyRun&&) noexcept = default;
  ~KeyRun();

  size_t size() const { return size_; }
  size_t memory_bytes() const;

  /// A bloom filter, which spares most searches for a key that is absent.
  void add_filter();
  static size_t filter_bytes(size_t entries) { return entries * 2; }
  /// Moves the entries to the file, from which searches then read blocks.
  void spill(std::shared_ptr<SpillFile> file);
  /// Keeps only the filter, which it must have.
  void drop_entries();
  bool is_spilled() const { return spill_ != nullptr; }
  bool has_entries() const { return spill_ || entries_.size() == size_; }

  /// Hears of an entry of this run, and of the other's for the same key.
  using Matched = std::function<void(const KeyEntry& own, const KeyEntry& other)>;
  /// `other` is in memory. Without entries it reports each key that may be here, with no `own`.
  void match(const KeyRun& other, const Matched& matched) const;

  // These three need the entries in memory.

  const KeyEntries& entries() const { return entries_; }
  /// Calls `found` with the index of each entry of this key.
  template <typename Found>
  void find(const KeyDigest& key, Found found) const {
    if (!may_hold(key.hash)) return;
    const size_t bucket = key.hash >> shift_;
    for (size_t i = starts_[bucket]; i < starts_[bucket + 1]; ++i) {
      if (entries_.hash_at(i) == key.hash && entries_[i].key == key) found(i);
    }
  }
  /// Visits the entries of each key together.
  void for_each_key(const std::function<void(std::span<const KeyEntry>)>& visit) const;

 private:
  static uint64_t filter_bits(uint64_t hash) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 30; shift += 6) bits |= uint64_t{1} << (hash >> shift & 63);
    return bits;
  }
  size_t filter_word(uint64_t hash) const { return (hash >> 32) * filter_.size() >> 32; }
  bool may_hold(uint64_t hash) const {
    return filter_.empty() || (filter_bits(hash) & ~filter_[filter_word(hash)]) == 0;
  }
  void match_spilled(const KeyRun& other, const Matched& matched) const;

  KeyEntries entries_;
  size_t size_;
  /// A hash's bucket is the hash shifted by this. Each bucket's first entry, and then the end.
  int shift_;
  std::vector<uint32_t> starts_;
  std::vector<uint64_t> filter_;
  std::shared_ptr<SpillFile> spill_;
  SpillFile::Extent extent_{};
};

}  // namespace serac
