#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace serac {

/// Well-known text, with every digit that is needed: "POINT Z (1 2.5 3)". Throws as walk_wkb().
std::string to_wkt(std::string_view wkb);

/// Little-endian WKB from well-known text, or from WKB in hexadecimal. Nothing if it is neither.
std::optional<std::string> parse_shape(std::string_view text);

}  // namespace serac
