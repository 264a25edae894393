#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace serac::test {

/// A new folder, removed with all it holds on destruction.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();

  std::string path() const { return path_.string(); }
  std::string operator/(std::string_view name) const { return (path_ / name).string(); }

 private:
  std::filesystem::path path_;
};

std::filesystem::path project_folder();

/// Files that other implementations wrote, if they lie beside the checkout. Skip the test if not.
std::optional<std::filesystem::path> corpus_folder();

std::string read_file(const std::filesystem::path& path);
void overwrite_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace serac::test
