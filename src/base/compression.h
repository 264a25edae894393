#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace serac {

enum class Compression : uint8_t { Deflate, Gzip, Zstd, Snappy };

/// No metadata block may inflate to more than this.
inline constexpr size_t kMaxInflatedBytes = size_t{1} << 30;

std::string compress(Compression codec, std::string_view data, int level);

/// Inflates into `scratch`, which only grows, so that it can be reused without cost.
std::string_view decompress(Compression codec, std::string_view data, std::string& scratch);

/// Only for a frame that states its size.
std::string decompress_lz4_frame(std::string_view frame);

uint32_t crc32(std::string_view data);

}  // namespace serac
