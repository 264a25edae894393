#include "support/memory_io.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <random>

#include "base/error.h"

namespace serac::fuzz {
namespace {

using Bytes = std::shared_ptr<std::string>;

class MemoryInput final : public InputFile {
 public:
  MemoryInput(std::string_view bytes, Bytes owner) : bytes_(bytes), owner_(std::move(owner)) {}

  int64_t size() const override { return std::ssize(bytes_); }
  void read(int64_t offset, std::span<char> out) const override {
    if (!ByteRange{0, size()}.holds({offset, std::ssize(out)}))
      fail(ErrorKind::Corrupt, "it is truncated");
    std::ranges::copy(bytes_.substr(offset, out.size()), out.begin());
  }

 private:
  std::string_view bytes_;
  Bytes owner_;
};

class MemoryOutput final : public OutputFile {
 public:
  explicit MemoryOutput(Bytes bytes) : bytes_(std::move(bytes)) {}

  void write(std::string_view bytes) override { bytes_->append(bytes); }
  void close() override {}

 private:
  Bytes bytes_;
};

class MemoryIO final : public FileIO {
 public:
  std::shared_ptr<InputFile> open(std::string_view location) override {
    const std::lock_guard lock(mutex_);
    const auto file = files_.find(location);
    if (file == files_.end()) fail(ErrorKind::NotFound, "there is no file '{}'", location);
    return std::make_shared<MemoryInput>(*file->second, file->second);
  }
  std::unique_ptr<OutputFile> create(std::string_view location) override {
    const std::lock_guard lock(mutex_);
    return std::make_unique<MemoryOutput>(files_[std::string(location)] =
                                              std::make_shared<std::string>());
  }
  void remove(std::string_view location) override {
    const std::lock_guard lock(mutex_);
    files_.erase(std::string(location));
  }
  std::vector<std::string> list(std::string_view /*folder*/) override { return {}; }
  std::vector<FileStatus> list_tree(std::string_view folder) override {
    const std::lock_guard lock(mutex_);
    std::vector<FileStatus> found;
    for (const auto& [location, bytes] : files_) {
      if (location.starts_with(std::string(folder) + '/'))
        found.push_back({location, std::ssize(*bytes)});
    }
    return found;
  }
  void sync(std::span<const std::string> /*locations*/, std::string_view /*durable*/) override {}

 private:
  std::mutex mutex_;
  std::map<std::string, Bytes, std::less<>> files_;
};

}  // namespace

std::shared_ptr<InputFile> file_of(std::string_view bytes) {
  return std::make_shared<MemoryInput>(bytes, nullptr);
}

Context memory_context() {
  auto runtime = std::make_shared<Runtime>(Properties{
      {"serac.threads", "1"}, {"serac.io-threads", "1"}, {"serac.memory-limit", "1GiB"}});
  runtime->now_ms = [] { return int64_t{1'800'000'000'000}; };
  runtime->sleep = [](int64_t) {};
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  runtime->random = [dice = std::mt19937_64()] mutable { return dice(); };
  return {std::move(runtime), std::make_shared<MemoryIO>()};
}

}  // namespace serac::fuzz
