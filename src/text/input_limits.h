#pragma once

#include <cstddef>

namespace serac::text {

/// Of a CSV row or a JSON record, in UTF-8.
inline constexpr size_t kMaxRecordBytes = 8'000'000;
/// Of a file, nested fields included.
inline constexpr size_t kMaxColumns = 10'000;
inline constexpr int kMaxJsonDepth = 32;

}  // namespace serac::text
