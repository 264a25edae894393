#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serac/properties.h"

namespace serac {

/// Each throws, naming the key, when the value is there but is not of its kind.
std::optional<std::string_view> find_property(const Properties& properties, std::string_view key);
/// The first of these keys that has a value, or else "". Engines differ in what they call a
/// setting.
std::string first_property(const Properties& properties,
                           std::initializer_list<std::string_view> keys);
/// Those whose keys start with `prefix`, without it.
Properties properties_under(const Properties& properties, std::string_view prefix);
/// `over` wins where both have a key.
Properties overlaid(const Properties& under, Properties over);
/// The keys of `these` that `others` lacks.
std::vector<std::string> keys_only_in(const Properties& these, const Properties& others);
/// Empty if it is not set.
std::string environment_variable(const char* name);

bool bool_property(const Properties& properties, std::string_view key, bool fallback);
int64_t integer_property(const Properties& properties, std::string_view key, int64_t fallback,
                         int64_t minimum = 0);
double double_property(const Properties& properties, std::string_view key, double fallback);
/// Bytes, with an optional unit: "512MB", "1GiB".
int64_t size_property(const Properties& properties, std::string_view key, int64_t fallback);

}  // namespace serac
