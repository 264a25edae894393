#pragma once

#include <string>
#include <vector>

#include "keys/key_run.h"

namespace serac {

/// Deals entries out by their keys, so that each share can be worked on alone. If there are several
/// shares, they wait in a temporary file. Not thread-safe.
class KeyShares {
 public:
  KeyShares(size_t count, KeyEntries::Shape shape, std::string temp_folder);

  size_t size() const { return shares_.size(); }
  void add(const KeyEntry& entry);
  /// Once for each share, after the last add().
  KeyEntries take(size_t share);

 private:
  struct Share {
    KeyEntries latest;
    std::vector<SpillFile::Extent> earlier{};
  };

  KeyEntries::Shape shape_;
  std::vector<Share> shares_;
  SpillFile file_;
};

}  // namespace serac
