#pragma once

#include <cstdint>

namespace serac {

/// By Parquet's numbers. Lz4 is its LZ4_RAW. Lzo is neither read nor written, and HadoopLz4 only
/// read.
enum class PageCodec : int32_t {
  None = 0,
  Snappy = 1,
  Gzip = 2,
  Lzo = 3,
  Brotli = 4,
  HadoopLz4 = 5,
  Zstd = 6,
  Lz4 = 7,
};

}  // namespace serac
