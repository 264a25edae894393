#include "keys/key_shares.h"

#include <utility>

namespace serac {

KeyShares::KeyShares(size_t count, KeyEntries::Shape shape, std::string temp_folder)
    : shape_(shape), shares_(count, Share{KeyEntries(shape)}), file_(std::move(temp_folder)) {}

void KeyShares::add(const KeyEntry& entry) {
  constexpr size_t kEntriesPerBlock = 4096;
  Share& share = shares_[shares_.size() == 1 ? 0 : entry.key.hash % shares_.size()];
  share.latest.push_back(entry);
  if (shares_.size() == 1 || share.latest.size() < kEntriesPerBlock) return;
  const std::vector<uint64_t>& words = share.latest.words_;
  share.earlier.push_back(
      file_.put({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)}));
  share.latest.clear();
}

KeyEntries KeyShares::take(size_t share) {
  KeyEntries entries = std::exchange(shares_[share].latest, KeyEntries(shape_));
  std::vector<uint64_t>& words = entries.words_;
  size_t filled = words.size();
  size_t total = filled;
  for (const SpillFile::Extent block : shares_[share].earlier)
    total += block.bytes / sizeof(uint64_t);
  words.resize(total);
  for (const SpillFile::Extent block : shares_[share].earlier) {
    file_.read(block, reinterpret_cast<char*>(&words[filled]));
    filled += block.bytes / sizeof(uint64_t);
  }
  return entries;
}

}  // namespace serac
