#include "support/folders.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace serac::test {

TempFolder::TempFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "serac-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  if (std::getenv("SERAC_KEEP_TEST_FILES") != nullptr) return;
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path project_folder() { return SERAC_PROJECT_FOLDER; }

std::optional<std::filesystem::path> corpus_folder() {
  auto folder = project_folder().parent_path() / "shared" / "corpus";
  if (!std::filesystem::is_directory(folder)) return std::nullopt;
  return folder;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return bytes.str();
}

void overwrite_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream out(path, std::ios::binary | std::ios::trunc);
  if (!(out << bytes)) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace serac::test
