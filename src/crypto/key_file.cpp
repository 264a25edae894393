#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "crypto/aes.h"
#include "crypto/key_service.h"
#include "storage/descriptor.h"
#include "storage/file_io.h"

namespace serac::crypto {
namespace {

constexpr size_t kMostKeyFileBytes = 1 << 20;
constexpr size_t kMasterKeyBytes = 32;
constexpr mode_t kOwnerOnly = 0600;

bool is_key_name(std::string_view name) {
  const auto fits = [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           std::string_view("_-./").contains(c);
  };
  return !name.empty() && name.size() <= 128 && std::ranges::all_of(name, fits);
}

class KeyFile final : public KeyService {
 public:
  explicit KeyFile(std::string path) : path_(std::move(path)) {}

  std::string wrap(std::string_view master_id, std::string_view key) override {
    return seal(master(master_id), "", key);
  }

  std::string unwrap(std::string_view master_id, std::string_view wrapped) override {
    std::optional<std::string> key = unseal(master(master_id), "", wrapped);
    if (key) return std::move(*key);
    fail(ErrorKind::NoKey,
         "the key '{}' in '{}' is the wrong one, or the table's metadata was changed", master_id,
         path_);
  }

  void create(std::string_view master_id) override {
    if (!is_key_name(master_id)) {
      fail(ErrorKind::Invalid, "a key's name takes 1 to 128 letters, digits and _ - . /");
    }
    const Descriptor file = open_locked(O_RDWR | O_CREAT | O_APPEND, LOCK_EX);
    const std::string text = read_text(file);
    if (parse(text).contains(master_id)) {
      fail(ErrorKind::AlreadyExists, "'{}' already has a key '{}'", path_, master_id);
    }
    const std::string line =
        std::format("{}{} {}\n", text.empty() || text.ends_with('\n') ? "" : "\n", master_id,
                    to_base64(random_bytes(kMasterKeyBytes)));
    if (::fchmod(file.get(), kOwnerOnly) != 0) fail_to("protect", errno);
    if (const ssize_t written = ::write(file.get(), line.data(), line.size());
        written != std::ssize(line)) {
      const int error = written < 0 ? errno : ENOSPC;
      // Half a line would keep the other keys from being read.
      std::ignore = ::ftruncate(file.get(), std::ssize(text));
      fail_to("write", error);
    }
    const std::string location = absolute_location(path_);
    local_file_io()->sync({&location, 1}, "");
  }

 private:
  using Keys = std::map<std::string, std::string, std::less<>>;

  /// Never NotFound, which callers would take for a file of the table.
  [[noreturn]] void fail_to(std::string_view action, int error) const {
    fail(error == ENOENT || error == EACCES ? ErrorKind::NoKey : ErrorKind::Io,
         "cannot {} the key file '{}': {}", action, path_, std::generic_category().message(error));
  }

  Descriptor open_locked(int flags, int lock) const {
    Descriptor file(::open(path_.c_str(), flags | O_CLOEXEC, kOwnerOnly));
    if (!file.is_open()) fail_to("open", errno);
    while (::flock(file.get(), lock) != 0 && errno == EINTR) {
    }
    return file;
  }

  std::string read_text(const Descriptor& file) const {
    std::string text(kMostKeyFileBytes + 1, '\0');
    for (size_t size = 0; size < text.size();) {
      const ssize_t count = ::read(file.get(), text.data() + size, text.size() - size);
      if (count == 0) return text.substr(0, size);
      if (count < 0 && errno != EINTR) fail_to("read", errno);
      size += std::max<ssize_t>(count, 0);
    }
    fail(ErrorKind::NoKey, "the key file '{}' is over 1 MiB", path_);
  }

  /// Its messages quote nothing of the text.
  Keys parse(std::string_view text) const {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    Keys keys;
    int number = 0;
    for (const std::string& raw : split(text, '\n')) {
      ++number;
      const std::string_view line = trim(raw);
      if (line.empty() || line.starts_with('#')) continue;
      const std::string_view name = line.substr(0, line.find_first_of(" \t"));
      std::optional<std::string> key = from_base64(trim(line.substr(name.size())));
      if (!is_key_name(name) || !key || !is_key_size(key->size())) {
        fail(
            ErrorKind::NoKey,
            "line {} of the key file '{}' is not a name, a space, and 16, 24 or 32 bytes in base64",
            number, path_);
      }
      if (!keys.emplace(name, std::move(*key)).second) {
        fail(ErrorKind::NoKey, "line {} of the key file '{}' repeats a name", number, path_);
      }
    }
    return keys;
  }

  std::string master(std::string_view id) const {
    Keys keys = parse(read_text(open_locked(O_RDONLY, LOCK_SH)));
    const auto found = keys.find(id);
    if (found != keys.end()) return std::move(found->second);
    fail(ErrorKind::NoKey, "the key file '{}' has no key '{}'", path_, id);
  }

  const std::string path_;
};

}  // namespace

std::unique_ptr<KeyService> open_key_file(std::string path) {
  return std::make_unique<KeyFile>(std::move(path));
}

}  // namespace serac::crypto
