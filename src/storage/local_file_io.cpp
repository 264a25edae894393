#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <set>
#include <system_error>

#include "base/error.h"
#include "base/thread_pool.h"
#include "storage/descriptor.h"
#include "storage/file_io.h"

namespace serac {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_system(std::string_view action, std::string_view path, int error = errno) {
  fail(error == ENOENT ? ErrorKind::NotFound : ErrorKind::Io, "cannot {} '{}': {}", action, path,
       std::generic_category().message(error));
}

class LocalInputFile final : public InputFile {
 public:
  explicit LocalInputFile(std::string path)
      : path_(std::move(path)), file_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status{};
    if (!file_.is_open() || ::fstat(file_.get(), &status) != 0) fail_system("open", path_);
    if (!S_ISREG(status.st_mode)) fail(ErrorKind::Io, "'{}' is not a file", path_);
    size_ = status.st_size;
  }

  int64_t size() const override { return size_; }

  void read(int64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      const ssize_t count = offset < 0 ? 0 : ::pread(file_.get(), out.data(), out.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_system("read", path_);
      if (count == 0) fail(ErrorKind::Corrupt, "'{}' ends before offset {}", path_, offset + 1);
      out = out.subspan(count);
      offset += count;
    }
  }

 private:
  std::string path_;
  Descriptor file_;
  int64_t size_ = 0;
};

class LocalOutputFile final : public OutputFile {
 public:
  explicit LocalOutputFile(std::string path) : path_(std::move(path)), file_(create(path_)) {}

  ~LocalOutputFile() override {
    if (!is_complete_) ::unlink(path_.c_str());
  }

  void write(std::string_view bytes) override {
    unflushed_ += std::ssize(bytes);
    while (!bytes.empty()) {
      const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_system("write", path_);
      bytes.remove_prefix(count);
    }
    if (unflushed_ >= kFlushBytes) start_flush();
  }

  void close() override {
    start_flush();
    if (::close(file_.release()) != 0) fail_system("write", path_);
    is_complete_ = true;
  }

 private:
  static constexpr int64_t kFlushBytes = 8 << 20;

  static Descriptor create(const std::string& path) {
    const auto open = [&] {
      return ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    };
    int file = open();
    if (file < 0 && errno == ENOENT) {
      std::error_code error;
      fs::create_directories(fs::path(path).parent_path(), error);
      if (error) fail_system("create the folder of", path, error.value());
      file = open();
    }
    if (file < 0) fail_system("create", path);
    return Descriptor(file);
  }

  /// Has the disk work while the caller does, so that sync() finds little left. Only a hint.
  void start_flush() {
    ::sync_file_range(file_.get(), flushed_, unflushed_, SYNC_FILE_RANGE_WRITE);
    flushed_ += std::exchange(unflushed_, 0);
  }

  std::string path_;
  Descriptor file_;
  int64_t flushed_ = 0;
  int64_t unflushed_ = 0;
  bool is_complete_ = false;
};

/// Files and folders that vanish meanwhile are left out.
void add_tree(const std::string& path, const std::string& location,
              std::vector<FileStatus>& files) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder && (errno == ENOENT || errno == ENOTDIR)) return;
  if (!folder) fail_system("list", path);
  for (errno = 0; const dirent* entry = ::readdir(folder.get()); errno = 0) {
    const std::string name = std::format("/{}", entry->d_name);
    if (name == "/." || name == "/..") continue;
    struct stat status{};
    if (::fstatat(::dirfd(folder.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno == ENOENT) continue;
      fail_system("list", path + name);
    }
    auto kind = FileStatus::Kind::File;
    if (S_ISLNK(status.st_mode)) {
      const bool is_file = ::stat((path + name).c_str(), &status) == 0 && S_ISREG(status.st_mode);
      kind = is_file ? FileStatus::Kind::LinkToFile : FileStatus::Kind::LinkToFolder;
    } else if (!S_ISREG(status.st_mode)) {
      if (S_ISDIR(status.st_mode)) add_tree(path + name, location + name, files);
      continue;
    }
    files.emplace_back(location + name, status.st_size,
                       status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000, kind);
  }
  if (errno != 0) fail_system("list", path);
}

void sync_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() || ::fsync(file.get()) != 0) fail_system("sync", path.string());
}

void sync_folder(const fs::path& path) {
  const Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.is_open() && ::fsync(folder.get()) == 0) return;
  // A folder that is not ours to read, or whose file system cannot sync, holds nothing new.
  if (errno != EACCES && errno != EINVAL && errno != EROFS) fail_system("sync", path.string());
}

/// For calls that wait for the disk, which serves several at once in little more time than one.
void wait_for_each(size_t count, const std::function<void(size_t)>& call) {
  constexpr size_t kCallsPerThread = 16;
  constexpr size_t kMostThreads = 8;
  ThreadPool(static_cast<int>(std::min(count / kCallsPerThread, kMostThreads)))
      .for_each(count, call);
}

class LocalFileIO final : public FileIO {
 public:
  std::shared_ptr<InputFile> open(std::string_view location) override {
    return std::make_shared<LocalInputFile>(local_path(location));
  }

  std::unique_ptr<OutputFile> create(std::string_view location) override {
    return std::make_unique<LocalOutputFile>(local_path(location));
  }

  void remove(std::string_view location) override {
    const std::string path = local_path(location);
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) fail_system("delete", path);
  }

  void remove_many(std::span<const std::string> locations) override {
    wait_for_each(locations.size(), [&](size_t i) { remove(locations[i]); });
  }

  std::vector<std::string> list(std::string_view folder) override {
    const std::string path = local_path(folder);
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(path, error); !error && entry != end(entry);
         entry.increment(error)) {
      names.push_back(entry->path().filename().string());
    }
    if (error && error.value() != ENOENT && error.value() != ENOTDIR) {
      fail_system("list", path, error.value());
    }
    return names;
  }

  std::vector<FileStatus> list_tree(std::string_view folder) override {
    std::vector<FileStatus> files;
    add_tree(local_path(folder), std::string(folder), files);
    return files;
  }

  void sync(std::span<const std::string> locations, std::string_view durable_folder) override {
    const fs::path top = durable_folder.empty() ? "/" : fs::absolute(local_path(durable_folder));
    std::vector<fs::path> files;
    std::set<fs::path> parents;
    for (const std::string& location : locations) {
      fs::path path = files.emplace_back(fs::absolute(local_path(location)));
      do {
        path = path.parent_path();
      } while (parents.insert(path).second && path != top);
    }
    wait_for_each(files.size(), [&](size_t i) { sync_file(files[i]); });
    const std::vector<fs::path> folders(parents.begin(), parents.end());
    wait_for_each(folders.size(), [&](size_t i) { sync_folder(folders[i]); });
  }
};

}  // namespace

std::shared_ptr<FileIO> local_file_io() { return std::make_shared<LocalFileIO>(); }

}  // namespace serac
