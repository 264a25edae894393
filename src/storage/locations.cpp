#include "storage/locations.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "storage/file_io.h"

namespace serac {

RemoteLocation parse_remote_location(std::string_view location) {
  static const std::map<std::string, StoreKind> kinds{
      {"s3", StoreKind::S3},       {"s3a", StoreKind::S3},       {"s3n", StoreKind::S3},
      {"gs", StoreKind::Gcs},      {"gcs", StoreKind::Gcs},      {"abfs", StoreKind::Azure},
      {"abfss", StoreKind::Azure}, {"wasb", StoreKind::Azure},   {"wasbs", StoreKind::Azure},
      {"hdfs", StoreKind::Hdfs},   {"webhdfs", StoreKind::Hdfs}, {"swebhdfs", StoreKind::Hdfs}};
  if (location.starts_with("hdfs:/") && !location.starts_with("hdfs://")) {
    return parse_remote_location(std::format("hdfs://{}", location.substr(5)));
  }
  const size_t start = location.find("://") + 3;
  const size_t end = std::min(location.find('/', start), location.size());
  const auto kind = kinds.find(to_lower(location.substr(0, start - 3)));
  if (kind == kinds.end()) {
    fail(ErrorKind::Unsupported, "'{}' is not on a local disk, and Serac has no {} storage",
         location, location.substr(0, start));
  }
  const std::string_view authority = location.substr(start, end - start);
  const auto is_plain = [&](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '.' || c == '-' || c == '_' ||
           (kind->second == StoreKind::Azure && (c == '@' || c == '$')) ||
           (kind->second == StoreKind::Hdfs && c == ':');
  };
  if (!std::ranges::all_of(authority, is_plain) ||
      (authority.empty() && kind->second != StoreKind::Hdfs)) {
    // Some tools take keys in front of the bucket, so the location is not repeated.
    fail(ErrorKind::Invalid,
         "a location that starts with {} must go on with a bucket or host alone",
         location.substr(0, start));
  }
  // Some stores would take it as a name, and others as the way to another folder or bucket.
  if (location.contains("/../") || location.ends_with("/..")) {
    fail(ErrorKind::Invalid, "'{}' has a folder called '..'", location);
  }
  return {kind->second, kind->first, std::string(authority),
          std::string(location.substr(std::min(end + 1, location.size())))};
}

std::string comparable_location(std::string_view location) {
  constexpr std::string_view kLocal = "file:///";
  if (location.starts_with(kLocal) && !location.substr(kLocal.size() - 1).contains("//") &&
      !location.contains("/.") && !location.ends_with('/')) {
    return std::string(location);
  }
  const size_t scheme_end = location.find(":/");
  if (scheme_end == location.npos || location.find('/') < scheme_end) {
    return absolute_location(location);
  }
  std::string scheme = to_lower(location.substr(0, scheme_end));
  std::string_view rest = location.substr(scheme_end);
  if (scheme == "file") return absolute_location(scheme.append(rest));
  if (scheme == "s3a" || scheme == "s3n") scheme = "s3";
  if (scheme == "gcs") scheme = "gs";
  if (scheme == "abfs" || scheme == "wasb") scheme += 's';
  if (scheme == "hdfs" && !rest.starts_with("://")) {
    return comparable_location(std::format("hdfs://{}", rest.substr(1)));
  }
  while (rest.ends_with('/')) rest.remove_suffix(1);
  return scheme.append(rest);
}

bool is_within(std::string_view location, std::string_view folder) {
  if (!location.starts_with(folder)) return false;
  return location.size() == folder.size() || folder.ends_with('/') ||
         location[folder.size()] == '/';
}

std::string resolved_location(const std::string& comparable) {
  if (!comparable.starts_with("file:///")) return {};
  std::error_code missing;
  const std::string path = std::filesystem::canonical(local_path(comparable), missing).string();
  return missing ? std::string() : comparable_location(path);
}

}  // namespace serac
