#include "text/source_file.h"

#include <arrow/io/file.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <arrow/buffer.h>
#include <algorithm>
#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "datafile/arrow_status.h"
#include "storage/descriptor.h"
#include "write/spill_file.h"

namespace serac::text {
namespace {

constexpr size_t kExcerptCodePoints = 60;
constexpr int kPollMilliseconds = 50;

[[noreturn]] void fail_with_errno(std::string_view action, std::string_view name) {
  const int cause = errno;
  fail(cause == ENOENT ? ErrorKind::NotFound : ErrorKind::Io, "cannot {} '{}': {}", action, name,
       std::generic_category().message(cause));
}

/// Reads a copy that fills a spill file from its start.
class CopyReader final : public arrow::io::RandomAccessFile {
 public:
  CopyReader(std::shared_ptr<const SpillFile> copy, int64_t size)
      : copy_(std::move(copy)), size_(size) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Read(int64_t bytes, void* out) override {
    const int64_t count = std::clamp<int64_t>(size_ - position_, 0, bytes);
    copy_->read({std::exchange(position_, position_ + count), count}, static_cast<char*>(out));
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override {
    std::shared_ptr<arrow::Buffer> buffer =
        unwrap(arrow::AllocateBuffer(std::clamp<int64_t>(size_ - position_, 0, bytes)));
    ARROW_RETURN_NOT_OK(Read(buffer->size(), buffer->mutable_data()));
    return buffer;
  }

 private:
  const std::shared_ptr<const SpillFile> copy_;
  const int64_t size_;
  int64_t position_ = 0;
};

int64_t copy_stream(int from, SpillFile& to, std::string_view name, const std::stop_token& stop) {
  std::string buffer(size_t{1} << 20, '\0');
  for (int64_t total = 0;;) {
    throw_if_stopped(stop);
    pollfd readable = {.fd = from, .events = POLLIN};
    if (poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t size = read(from, buffer.data(), buffer.size());
    if (size == 0) return total;
    if (size < 0 && errno != EINTR && errno != EAGAIN) fail_with_errno("read", name);
    if (size > 0) total += to.put({buffer.data(), static_cast<size_t>(size)}).bytes;
  }
}

}  // namespace

SourceFile::SourceFile(const std::string& path, const std::string& temp_folder,
                       const std::stop_token& stop)
    : name_(path == "-" ? "standard input" : path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_with_errno("read", name_);
  const Descriptor source(descriptor);
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) fail_with_errno("read", name_);
  if (S_ISDIR(status.st_mode)) {
    fail(ErrorKind::Invalid,
         "'{}' is a folder: name the files in it, or use `serac migrate` if it is a Hive table",
         name_);
  }
  size_ = status.st_size;
  if (S_ISREG(status.st_mode) && path != "-") return;
  copy_ = std::make_shared<SpillFile>(temp_folder);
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
  if (copy_) return std::make_shared<CopyReader>(copy_, size_);
  const int descriptor = ::open(name_.c_str(), O_RDONLY | O_CLOEXEC);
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
