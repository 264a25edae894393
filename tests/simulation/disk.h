#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "storage/file_io.h"
#include "support/seeded.h"

namespace serac::simulation {

inline constexpr int64_t kNever = INT64_MAX;

/// Files in memory, which are as safe as POSIX promises and no safer: a file survives a power cut
/// only if it was synced, and so was every folder on the way to it since it got that entry.
class Disk {
 public:
  struct Entry {
    /// Null for a folder.
    std::shared_ptr<std::string> bytes{};
    /// The number of the operation that created it.
    size_t author = 0;
    int64_t bytes_synced_at = kNever;
    int64_t name_synced_at = kNever;
    int64_t created_at = 0;
    int64_t deleted_at = kNever;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  const Entries& entries() const { return entries_; }
  /// Throws ErrorKind::NotFound.
  const Entry& file(const std::string& path) const;
  /// kNever if it is missing, too.
  int64_t durable_since(std::string path) const;

  std::shared_ptr<std::string> create(const std::string& path, size_t author, int64_t now);
  void remove(const std::string& path) { entries_.erase(path); }
  /// As remove(), but remembers the file.
  void delete_file(const std::string& path, int64_t now);
  /// Puts those back, so that the checker can read the past.
  void restore_deleted() { entries_.merge(deleted_); }
  void sync_file(const std::string& path, int64_t now);
  void sync_folder(const std::string& path, int64_t now);
  /// Whatever is not durable is lost, cut short or kept.
  void cut_power(test::Dice& dice);

 private:
  Entries entries_;
  Entries deleted_;
};

/// The root is the empty path.
std::string parent_of(std::string_view path);

/// What a process must know of the simulation to use the disk.
class DiskUser {
 public:
  virtual ~DiskUser() = default;

  /// Comes before each call, which does not happen if this throws.
  virtual void before(std::string_view /*call*/) {}
  virtual bool is_alive() const { return true; }
  virtual size_t operation_number() const { return 0; }
  virtual int64_t now() const { return 0; }
  /// Whether a sync of this file or folder does what it says.
  virtual bool really_syncs(const std::string& /*path*/) const { return true; }
};

std::shared_ptr<FileIO> disk_io(Disk& disk, std::shared_ptr<DiskUser> user);

}  // namespace serac::simulation
