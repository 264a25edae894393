#include "simulation/disk.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"

namespace serac::simulation {
namespace {

class DiskInput final : public InputFile {
 public:
  DiskInput(std::shared_ptr<const std::string> bytes, std::shared_ptr<DiskUser> user)
      : bytes_(std::move(bytes)), user_(std::move(user)) {}

  int64_t size() const override { return std::ssize(*bytes_); }

  void read(int64_t offset, std::span<char> out) const override {
    user_->before("read");
    if (offset < 0 || offset + std::ssize(out) > size()) {
      fail(ErrorKind::Corrupt, "the file ends before offset {}", offset + out.size());
    }
    bytes_->copy(out.data(), out.size(), offset);
  }

 private:
  std::shared_ptr<const std::string> bytes_;
  std::shared_ptr<DiskUser> user_;
};

class DiskOutput final : public OutputFile {
 public:
  DiskOutput(Disk& disk, std::string path, std::shared_ptr<DiskUser> user)
      : disk_(disk),
        path_(std::move(path)),
        user_(std::move(user)),
        bytes_(disk.create(path_, user_->operation_number(), user_->now())) {}

  ~DiskOutput() override {
    if (!is_closed_ && user_->is_alive()) disk_.remove(path_);
  }

  void write(std::string_view bytes) override {
    user_->before("write");
    *bytes_ += bytes;
  }

  void close() override {
    user_->before("close");
    is_closed_ = true;
  }

 private:
  Disk& disk_;
  std::string path_;
  std::shared_ptr<DiskUser> user_;
  std::shared_ptr<std::string> bytes_;
  bool is_closed_ = false;
};

class DiskIO final : public FileIO {
 public:
  DiskIO(Disk& disk, std::shared_ptr<DiskUser> user) : disk_(disk), user_(std::move(user)) {}

  std::shared_ptr<InputFile> open(std::string_view location) override {
    user_->before("open");
    return std::make_shared<DiskInput>(disk_.file(local_path(location)).bytes, user_);
  }

  std::unique_ptr<OutputFile> create(std::string_view location) override {
    user_->before("create");
    return std::make_unique<DiskOutput>(disk_, local_path(location), user_);
  }

  void remove(std::string_view location) override {
    user_->before("remove");
    disk_.delete_file(local_path(location), user_->now());
  }

  std::vector<std::string> list(std::string_view folder) override {
    user_->before("list");
    const std::string path = local_path(folder);
    std::vector<std::string> names;
    for (const auto& [child, entry] : disk_.entries()) {
      if (parent_of(child) == path) names.push_back(child.substr(path.size() + 1));
    }
    return names;
  }

  std::vector<FileStatus> list_tree(std::string_view folder) override {
    user_->before("list");
    const std::string path = local_path(folder);
    std::vector<FileStatus> files;
    for (const auto& [child, entry] : disk_.entries()) {
      if (!entry.bytes || !child.starts_with(path + "/")) continue;
      files.emplace_back(std::string(folder) + child.substr(path.size()), std::ssize(*entry.bytes),
                         entry.created_at);
    }
    return files;
  }

  void sync(std::span<const std::string> locations, std::string_view durable_folder) override {
    const std::string top = durable_folder.empty() ? "" : local_path(durable_folder);
    std::set<std::string> folders;
    for (const std::string& location : locations) {
      user_->before("sync");
      std::string path = local_path(location);
      if (user_->really_syncs(path)) disk_.sync_file(path, user_->now());
      do {
        path = parent_of(path);
      } while (folders.insert(path).second && path != top);
    }
    for (const std::string& folder : folders) {
      user_->before("sync");
      if (user_->really_syncs(folder)) disk_.sync_folder(folder, user_->now());
    }
  }

 private:
  Disk& disk_;
  std::shared_ptr<DiskUser> user_;
};

}  // namespace

std::string parent_of(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/')));
}

const Disk::Entry& Disk::file(const std::string& path) const {
  const auto entry = entries_.find(path);
  if (entry == entries_.end()) fail(ErrorKind::NotFound, "there is no file '{}'", path);
  return entry->second;
}

int64_t Disk::durable_since(std::string path) const {
  if (!entries_.contains(path)) return kNever;
  int64_t since = file(path).bytes_synced_at;
  for (; !path.empty(); path = parent_of(path)) since = std::max(since, file(path).name_synced_at);
  return since;
}

std::shared_ptr<std::string> Disk::create(const std::string& path, size_t author, int64_t now) {
  auto bytes = std::make_shared<std::string>();
  if (!entries_.try_emplace(path, Entry{.bytes = bytes, .author = author, .created_at = now})
           .second) {
    fail(ErrorKind::AlreadyExists, "there is a file '{}' already", path);
  }
  for (std::string folder = parent_of(path); !folder.empty(); folder = parent_of(folder)) {
    entries_.try_emplace(folder);
  }
  return bytes;
}

void Disk::delete_file(const std::string& path, int64_t now) {
  auto entry = entries_.extract(path);
  if (!entry) return;
  entry.mapped().deleted_at = now;
  deleted_.insert(std::move(entry));
}

void Disk::sync_file(const std::string& path, int64_t now) {
  const int64_t since = std::min(file(path).bytes_synced_at, now);
  entries_[path].bytes_synced_at = since;
}

void Disk::sync_folder(const std::string& path, int64_t now) {
  for (auto& [child, entry] : entries_) {
    if (entry.name_synced_at == kNever && parent_of(child) == path) entry.name_synced_at = now;
  }
}

void Disk::cut_power(test::Dice& dice) {
  // A folder sorts before all that it holds.
  for (auto next = entries_.begin(); next != entries_.end();) {
    auto& [path, entry] = *next;
    const std::string folder = parent_of(path);
    if ((!folder.empty() && !entries_.contains(folder)) ||
        (entry.name_synced_at == kNever && dice.one_in(2))) {
      next = entries_.erase(next);
      continue;
    }
    if (entry.bytes && entry.bytes_synced_at == kNever) {
      entry.bytes->resize(dice.between(0, std::ssize(*entry.bytes)));
    }
    ++next;
  }
}

std::shared_ptr<FileIO> disk_io(Disk& disk, std::shared_ptr<DiskUser> user) {
  return std::make_shared<DiskIO>(disk, std::move(user));
}

}  // namespace serac::simulation
