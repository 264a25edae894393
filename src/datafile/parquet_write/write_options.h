#pragma once

#include <cstdint>
#include <optional>

#include "datafile/parquet_codec.h"

namespace serac {

struct BloomFilterOptions {
  double false_positives = 0.01;
  int64_t max_bytes = int64_t{1} << 20;
  /// Without it, each filter is sized for the values that it gets.
  std::optional<int64_t> distinct_values{};
};

/// How one column is encoded.
struct ChunkOptions {
  PageCodec codec = PageCodec::Zstd;
  std::optional<int> level{};
  int64_t page_bytes = int64_t{1} << 20;
  /// A page of plain values ends here already, unless that leaves it few rows. Up to 128 KiB zstd
  /// works in the cache, which is faster and seldom larger, and a look-up has less to inflate.
  int64_t preferred_page_bytes = 124 << 10;
  int64_t page_rows = 20'000;
  /// 0 turns the dictionary off.
  int64_t dictionary_bytes = int64_t{2} << 20;
  bool statistics = true;
  std::optional<BloomFilterOptions> bloom_filter{};
  /// Pages and filters are then laid out as modules, for the file's writer to encrypt in place.
  bool is_encrypted = false;
};

}  // namespace serac
