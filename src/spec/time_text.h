#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "spec/value_text.h"

namespace serac {

/// Milliseconds since 1970 as a time in UTC, for a message.
inline std::string format_ms(int64_t timestamp_ms) {
  constexpr int64_t kLimit = int64_t{1} << 53;
  return format_value({TypeId::TimestampTz}, std::clamp(timestamp_ms, -kLimit, kLimit) * 1000);
}

}  // namespace serac
