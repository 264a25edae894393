#include "keys/key_run.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace serac {

KeyRun::KeyRun(const KeyEntries& entries)
    : entries_(entries.shape_),
      size_(entries.size()),
      shift_(64 - std::max(1, static_cast<int>(std::bit_width(size_ / 4)))),
      starts_((size_t{1} << (64 - shift_)) + 2) {
  // Counted two places up, so that placing the entries leaves each bucket's start behind.
  for (size_t i = 0; i < size_; ++i) ++starts_[(entries.hash_at(i) >> shift_) + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  const size_t stride = entries.stride_;
  entries_.words_.resize(size_ * stride);
  for (size_t i = 0; i < size_; ++i) {
    const size_t to = starts_[(entries.hash_at(i) >> shift_) + 1]++;
    for (size_t word = 0; word < stride; ++word) {
      entries_.words_[to * stride + word] = entries.words_[i * stride + word];
    }
  }
  starts_.pop_back();
}

KeyRun::~KeyRun() {
  if (spill_) spill_->discard(extent_);
}

size_t KeyRun::memory_bytes() const {
  return sizeof *this + (entries_.words_.capacity() + filter_.capacity()) * sizeof(uint64_t) +
         starts_.capacity() * sizeof(uint32_t);
}

void KeyRun::add_filter() {
  filter_.assign(filter_bytes(size_) / sizeof(uint64_t) + 1, 0);
  for (size_t i = 0; i < size_; ++i) {
    filter_[filter_word(entries_.hash_at(i))] |= filter_bits(entries_.hash_at(i));
  }
}

void KeyRun::spill(std::shared_ptr<SpillFile> file) {
  const std::vector<uint64_t> words = std::exchange(entries_.words_, {});
  extent_ =
      file->put({reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]});
  spill_ = std::move(file);
  // Blocks of about 200 entries take the place of buckets.
  const int joined = std::min(6, 63 - shift_);
  shift_ += joined;
  std::vector<uint32_t> blocks;
  for (size_t i = 0; i < starts_.size(); i += size_t{1} << joined) blocks.push_back(starts_[i]);
  starts_ = std::move(blocks);
}

void KeyRun::drop_entries() {
  entries_.words_ = std::vector<uint64_t>();
  starts_ = std::vector<uint32_t>();
}

void KeyRun::match(const KeyRun& other, const Matched& matched) const {
  if (spill_) return match_spilled(other, matched);
  if (!has_entries()) {
    for (size_t i = 0; i < other.size_; ++i) {
      if (may_hold(other.entries_.hash_at(i))) matched({}, other.entries_[i]);
    }
  } else if (size_ < other.size_) {
    for (size_t i = 0; i < size_; ++i) {
      const KeyEntry own = entries_[i];
      other.find(own.key, [&](size_t at) { matched(own, other.entries_[at]); });
    }
  } else {
    for (size_t i = 0; i < other.size_; ++i) {
      const KeyEntry wanted = other.entries_[i];
      find(wanted.key, [&](size_t at) { matched(entries_[at], wanted); });
    }
  }
}

void KeyRun::match_spilled(const KeyRun& other, const Matched& matched) const {
  const auto entry_bytes = static_cast<int64_t>(entries_.stride_ * sizeof(uint64_t));
  KeyEntries block(entries_.shape_);
  size_t loaded = SIZE_MAX;
  for (size_t i = 0; i < other.size_; ++i) {
    const KeyEntry wanted = other.entries_[i];
    if (!may_hold(wanted.key.hash)) continue;
    const size_t number = wanted.key.hash >> shift_;
    const size_t count = starts_[number + 1] - starts_[number];
    if (std::exchange(loaded, number) != number) {
      block.words_.resize(count * block.stride_);
      spill_->read({extent_.offset + starts_[number] * entry_bytes,
                    static_cast<int64_t>(count) * entry_bytes},
                   reinterpret_cast<char*>(block.words_.data()));
    }
    for (size_t at = 0; at < count; ++at) {
      if (block.hash_at(at) != wanted.key.hash || block[at].key != wanted.key) continue;
      matched(block[at], wanted);
    }
  }
}

void KeyRun::for_each_key(const std::function<void(std::span<const KeyEntry>)>& visit) const {
  std::vector<KeyEntry> left;
  std::vector<KeyEntry> same;
  for (size_t bucket = 0; bucket + 1 < starts_.size(); ++bucket) {
    for (size_t i = starts_[bucket]; i < starts_[bucket + 1]; ++i) left.push_back(entries_[i]);
    while (!left.empty()) {
      same.clear();
      std::erase_if(left, [&, key = left[0].key](const KeyEntry& entry) {
        if (entry.key == key) same.push_back(entry);
        return entry.key == key;
      });
      visit(same);
    }
  }
}

}  // namespace serac
