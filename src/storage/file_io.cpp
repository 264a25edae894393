#include "storage/file_io.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "storage/locations.h"

namespace serac {

std::string InputFile::read(int64_t offset, int64_t length) const {
  if (offset < 0 || length < 0 || length > size() - offset) {
    fail(ErrorKind::Corrupt, "{} bytes at offset {} lie outside a file of {} bytes", length, offset,
         size());
  }
  std::string bytes;
  bytes.resize_and_overwrite(length, [length](char*, size_t) { return length; });
  read(offset, std::span(bytes));
  return bytes;
}

void FileIO::write_file(std::string_view location, std::string_view bytes) {
  const auto file = create(location);
  file->write(bytes);
  file->close();
}

void FileIO::remove_many(std::span<const std::string> locations) {
  for (const std::string& location : locations) remove(location);
}

void FileIO::remove_quietly(std::string_view location) noexcept {
  try {
    remove(location);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a file that stays is only an orphan
  }
}

bool is_remote(std::string_view location) {
  // That is how Hadoop writes hdfs:///path.
  if (location.starts_with("hdfs:/")) return true;
  const size_t scheme_end = location.find("://");
  return scheme_end != location.npos && location.find('/') == scheme_end + 1 &&
         !location.starts_with("file:");
}

std::string local_path(std::string_view location) {
  if (location.empty() || location.contains('\0')) {
    fail(ErrorKind::Invalid, "a location is empty or holds a NUL character");
  }
  for (const std::string_view prefix : {"file://localhost/", "file:///", "file:/"}) {
    if (location.starts_with(prefix) && !location.substr(prefix.size()).starts_with('/')) {
      return std::string(location.substr(prefix.size() - 1));
    }
  }
  // PyIceberg writes file://relative/path for a relative warehouse, and file:////path.
  if (location.starts_with("file://")) return std::string(location.substr(7));
  if (is_remote(location)) fail(ErrorKind::Unsupported, "'{}' is not on a local disk", location);
  return std::string(location);
}

std::string absolute_location(std::string_view location) {
  if (is_remote(location)) {
    parse_remote_location(location);
    return std::string(without_trailing_slashes(location));
  }
  std::error_code error;
  std::string path =
      std::filesystem::absolute(local_path(location), error).lexically_normal().string();
  if (error) fail(ErrorKind::Io, "cannot resolve '{}': {}", location, error.message());
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return "file://" + path;
}

}  // namespace serac
