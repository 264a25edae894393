#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace serac {

/// A set of integers that may also hold some that were never added. It is exact if the keys lie
/// within a narrow enough range.
class KeyBitmap {
 public:
  /// `range` is the distance from the least key that will be asked for to the greatest.
  KeyBitmap(std::optional<uint64_t> range, uint64_t expected_keys);

  /// Thread-safe, but all calls must precede the first of keep_members().
  void add(int64_t key);
  /// Clears the flags of rows whose keys were not added. NULLs keep theirs.
  void keep_members(const arrow::ArrayData& keys, std::span<uint8_t> flags) const;

 private:
  uint64_t multiplier_;
  int shift_;
  std::vector<uint32_t> words_;
};

}  // namespace serac
