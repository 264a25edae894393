#pragma once

#include <string>
#include <string_view>

namespace serac {

/// One spelling for all those of a place: "/a//b", "file:/a/b" and "file:///a/./b/" give
/// "file:///a/b", and s3a and s3n give s3. Links are not followed.
std::string comparable_location(std::string_view location);

/// Whether a comparable location is the folder, or lies in it at any depth.
bool is_within(std::string_view location, std::string_view folder);

/// A comparable location with its links followed. Empty if it is not on a local disk, or is
/// missing.
std::string resolved_location(const std::string& comparable);

inline std::string_view file_name_of(std::string_view location) {
  return location.substr(location.rfind('/') + 1);
}

}  // namespace serac
