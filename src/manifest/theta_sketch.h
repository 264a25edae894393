#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace serac {

inline constexpr std::string_view kThetaBlobType = "apache-datasketches-theta-v1";

/// Estimates how many distinct values it is given, from their 4,096 lowest hashes. Up to that many
/// it is exact, and beyond it the standard error is 1.6%. It hashes as Apache DataSketches does by
/// default, so that other engines can merge it with theirs.
class ThetaSketch {
 public:
  ThetaSketch();

  /// Like DataSketches, it ignores the empty value.
  void add(std::string_view bytes);
  void merge(const ThetaSketch& other);

  int64_t estimate();
  /// DataSketches' compact, ordered form, of serial version 3.
  std::string serialize();

 private:
  void insert(uint64_t hash);
  /// Keeps only the lowest hashes, and returns them sorted.
  std::vector<uint64_t> trim();

  /// Every hash below this that was seen is in the table.
  uint64_t theta_ = INT64_MAX;
  /// Open addressing. Zero is an empty slot.
  std::vector<uint64_t> table_;
  size_t count_ = 0;
};

}  // namespace serac
