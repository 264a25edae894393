// The server asks the disk where a location leads, without a FileIO. These take the place of the
// standard library's functions, so that no input reaches the disk.

#include <filesystem>

namespace fs = std::filesystem;

fs::file_status fs::status(const path& /*location*/, std::error_code& error) noexcept {
  error = std::make_error_code(std::errc::no_such_file_or_directory);
  return file_status(file_type::not_found);
}

fs::file_status fs::symlink_status(const path& location, std::error_code& error) noexcept {
  return status(location, error);
}

bool fs::equivalent(const path& location, const path& /*other*/, std::error_code& error) noexcept {
  return exists(status(location, error));
}

fs::path fs::canonical(const path& location, std::error_code& error) {
  return exists(status(location, error)) ? location : path();
}

fs::path fs::weakly_canonical(const path& location, std::error_code& error) {
  error.clear();
  return location.lexically_normal();
}

/// The server also checks that a metadata file which it has cached is still there.
int is_still_there(const char* /*location*/, int /*mode*/) asm("__wrap_access");
int is_still_there(const char* /*location*/, int /*mode*/) { return 0; }
