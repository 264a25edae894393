#include "storage/locations.h"

#include <filesystem>

#include "base/text.h"
#include "storage/file_io.h"

namespace serac {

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
