#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace serac {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Letter case is ASCII's throughout.
std::string to_lower(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// Nothing unless the whole text is such a number.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_double(std::string_view text);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view text);
std::string to_base64(std::string_view bytes);
/// Takes the alphabet for URLs too, and text without padding.
std::optional<std::string> from_base64(std::string_view text);

std::string replace_all(std::string_view text, std::string_view old, std::string_view with);
std::string_view without_trailing_slashes(std::string_view text);

/// The first `count` code points of UTF-8 text.
std::string_view first_code_points(std::string_view text, size_t count);

/// Makes text safe as one segment of a path, as Java's URLEncoder does. Never gives "." or "..".
std::string escape_path_segment(std::string_view text);

}  // namespace serac
