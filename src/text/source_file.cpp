#include "text/source_file.h"

#include <arrow/io/file.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "datafile/arrow_status.h"

namespace serac::text {
namespace {

constexpr size_t kExcerptCodePoints = 60;
constexpr int kPollMilliseconds = 50;

[[noreturn]] void fail_with_errno(std::string_view action, std::string_view name) {
  const int cause = errno;
  fail(cause == ENOENT ? ErrorKind::NotFound : ErrorKind::Io, "cannot {} '{}': {}", action, name,
       std::generic_category().message(cause));
}

std::shared_ptr<const int> own_descriptor(int descriptor) {
  return {new int(descriptor), [](const int* owned) {
            close(*owned);
            delete owned;
          }};
}

std::shared_ptr<const int> nameless_file(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  std::string path = folder + "/serac-input-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_with_errno("create a temporary file in", folder);
  unlink(path.c_str());
  return own_descriptor(descriptor);
}

int64_t copy_stream(int from, int to, std::string_view name, const std::stop_token& stop) {
  std::string buffer(size_t{1} << 20, '\0');
  for (int64_t total = 0;;) {
    throw_if_stopped(stop);
    pollfd readable = {.fd = from, .events = POLLIN};
    if (poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t size = read(from, buffer.data(), buffer.size());
    if (size == 0) return total;
    if (size < 0 && errno != EINTR && errno != EAGAIN) fail_with_errno("read", name);
    for (ssize_t done = 0; done < size;) {
      const ssize_t written = write(to, buffer.data() + done, size - done);
      if (written < 0) fail_with_errno("keep a temporary copy of", name);
      done += written;
      total += written;
    }
  }
}

}  // namespace

SourceFile::SourceFile(const std::string& path, const std::string& temp_folder,
                       const std::stop_token& stop)
    : name_(path == "-" ? "standard input" : path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_with_errno("read", name_);
  const auto source = own_descriptor(descriptor);
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) fail_with_errno("read", name_);
  if (S_ISDIR(status.st_mode)) {
    fail(ErrorKind::Invalid, "'{}' is a folder: name the files in it", name_);
  }
  size_ = status.st_size;
  if (S_ISREG(status.st_mode) && path != "-") return;
  copy_ = nameless_file(temp_folder);
  size_ = copy_stream(descriptor, *copy_, name_, stop);
}

std::vector<std::string> SourceFile::folder_columns() const {
  std::vector<std::string> folders = split(name_, '/');
  folders.pop_back();
  std::erase_if(folders, [](const std::string& folder) { return !folder.contains('='); });
  for (std::string& folder : folders) folder.resize(folder.find('='));
  return folders;
}

std::string SourceFile::extension() const {
  std::filesystem::path path = to_lower(name_);
  if (path.extension() == ".gz" || path.extension() == ".zst") path = path.stem();
  return path.has_extension() ? path.extension().string().substr(1) : "";
}

std::shared_ptr<arrow::io::RandomAccessFile> SourceFile::open() const {
  const int descriptor =
      copy_ ? fcntl(*copy_, F_DUPFD_CLOEXEC, 0) : ::open(name_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_with_errno("read", name_);
  return unwrap(arrow::io::ReadableFile::Open(descriptor));
}

std::string place(std::string_view file, int64_t line, std::string_view column) {
  if (column.empty()) return std::format("{}, line {}", file, line);
  return std::format("{}, line {}, column {}", file, line, column);
}

std::string excerpt(std::string_view value) {
  const std::string_view start = first_code_points(value, kExcerptCodePoints);
  std::string shown = "'";
  for (const unsigned char byte : start) {
    shown += byte < ' ' || byte == 0x7F ? std::format("\\x{:02x}", byte) : std::string(1, byte);
  }
  return shown + (start.size() < value.size() ? "...'" : "'");
}

}  // namespace serac::text
