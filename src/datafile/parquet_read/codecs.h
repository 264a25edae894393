#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "datafile/parquet_codec.h"

namespace serac::parquet_read {

/// The most that so many bytes can decompress to.
int64_t most_decompressed(PageCodec codec, int64_t bytes);

/// Fills `out` exactly.
void decompress_page(PageCodec codec, std::string_view in, std::span<char> out);

}  // namespace serac::parquet_read
