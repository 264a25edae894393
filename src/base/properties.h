#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "serac/properties.h"

namespace serac {

/// Each throws, naming the key, when the value is there but is not of its kind.
std::optional<std::string_view> find_property(const Properties& properties, std::string_view key);
bool bool_property(const Properties& properties, std::string_view key, bool fallback);
int64_t integer_property(const Properties& properties, std::string_view key, int64_t fallback,
                         int64_t minimum = 0);
double double_property(const Properties& properties, std::string_view key, double fallback);
/// Bytes, with an optional unit: "512MB", "1GiB".
int64_t size_property(const Properties& properties, std::string_view key, int64_t fallback);

}  // namespace serac
