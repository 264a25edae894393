#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace serac {

enum class StoreKind : uint8_t { S3, Gcs, Azure, Hdfs };

/// SCHEME://AUTHORITY/KEY, where the key is taken as it is written.
struct RemoteLocation {
  StoreKind kind;
  std::string scheme;
  std::string authority;
  std::string key;
};

/// Throws ErrorKind::Unsupported for a scheme that Serac has no storage for.
RemoteLocation parse_remote_location(std::string_view location);

/// One spelling for all those of a place: "/a//b", "file:/a/b" and "file:///a/./b/" give
/// "file:///a/b", s3a and s3n give s3, and abfs gives abfss. Links are not followed.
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
