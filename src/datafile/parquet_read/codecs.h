#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace serac::parquet_read {

inline constexpr int32_t kUncompressed = 0;

/// The most that so many bytes can decompress to.
int64_t most_decompressed(int32_t codec, int64_t bytes);

/// Fills `out` exactly. `codec` is Parquet's number for it.
void decompress_page(int32_t codec, std::string_view in, std::span<char> out);

}  // namespace serac::parquet_read
