#include "follow/checkpoint.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "storage/file_io.h"

namespace serac::following {
namespace {

constexpr int32_t kCheckpointVersion = 1;
constexpr int64_t kMaxCheckpointBytes = 16 << 20;

[[noreturn]] void fail_on_checkpoint(std::string_view action, std::string_view name,
                                     int cause = errno) {
  fail(ErrorKind::Io, "cannot {} the checkpoint '{}': {}", action, name,
       std::generic_category().message(cause));
}

/// Past any links, which a rename would replace.
std::filesystem::path real_path(const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(name, error);
  if (name.contains("://") || name.ends_with('/') ||
      (fs::exists(status) && !fs::is_regular_file(status))) {
    fail(ErrorKind::Invalid, "the checkpoint '{}' must be a local file", name);
  }
  fs::path path = fs::weakly_canonical(fs::absolute(name), error);
  if (error) fail_on_checkpoint("find", name, error.value());
  return path;
}

/// The lock is on a file of its own, since each save replaces the checkpoint.
Descriptor lock_beside(const std::filesystem::path& path, std::string_view name) {
  Descriptor lock(::open((path.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock.is_open()) fail_on_checkpoint("lock", name);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) fail_on_checkpoint("lock", name);
  fail(ErrorKind::Conflict,
       "another follower is using the checkpoint '{}': stop it, or give this one its own", name);
}

struct StoredCheckpoint {
  std::string table_name;
  std::string table_uuid;
  Properties options;
  Position position;
};

StoredCheckpoint read_checkpoint(const std::filesystem::path& path, std::string_view name) {
  const auto file = local_file_io()->open(path.string());
  std::string text(std::min(file->size(), kMaxCheckpointBytes), '\0');
  file->read(0, text);
  try {
    const JsonDocument document(text);
    const Json root = document.root();
    if (root["serac-follow"].as_int() != kCheckpointVersion) {
      fail(ErrorKind::Invalid, "its version is not {}", kCheckpointVersion);
    }
    Position position{.owes_existing = root["owes-existing"].as_bool()};
    if (const auto id = root.find("snapshot-id")) position.snapshot_id = id->as_long();
    return {root.string_at("table"), root.string_at("table-uuid"), root.properties_at("options"),
            position};
  } catch (const Error&) {
    fail(ErrorKind::Corrupt,
         "'{}' is not a checkpoint of serac follow, or is damaged: name a file that does not "
         "exist yet",
         name);
  }
}

std::string as_flags(const Properties& options) {
  std::vector<std::string> flags;
  for (const auto& [flag, value] : options) {
    flags.push_back(value.empty() ? flag : std::format("{} \"{}\"", flag, value));
  }
  return flags.empty() ? "none" : join(flags, " ");
}

}  // namespace

Checkpoint::Checkpoint(std::string_view file, const TableState& table, Properties options)
    : name_(file),
      path_(real_path(name_)),
      table_name_(table.id.to_string()),
      table_uuid_(table.metadata->uuid),
      options_(std::move(options)),
      lock_(lock_beside(path_, name_)) {}

std::optional<Position> Checkpoint::load() const {
  if (::access(path_.c_str(), F_OK) != 0 && errno == ENOENT) return std::nullopt;
  const auto [table_name, table_uuid, options, position] = read_checkpoint(path_, name_);
  if (table_uuid != table_uuid_ && table_name == table_name_) {
    fail(ErrorKind::Invalid,
         "the checkpoint '{}' is of another table named {}, which may have been dropped: remove "
         "it, and pass --with-existing to send this table's rows",
         name_, table_name);
  }
  if (table_uuid != table_uuid_) {
    fail(ErrorKind::Invalid, "the checkpoint '{}' is of the table {}: give {} its own", name_,
         table_name, table_name_);
  }
  if (options != options_) {
    const std::string start = position.snapshot_id
                                  ? std::format("--from-snapshot {}{}", *position.snapshot_id,
                                                position.owes_existing ? " --with-existing" : "")
                                  : "--with-existing";
    fail(ErrorKind::Invalid,
         "the checkpoint '{}' was made with other options ({}): use those, or go on with a new "
         "checkpoint and {}",
         name_, as_flags(options), start);
  }
  return position;
}

void Checkpoint::save(const Position& position) const {
  JsonWriter json;
  json.begin_object().key("serac-follow").number(kCheckpointVersion);
  json.key("table").string(table_name_).key("table-uuid").string(table_uuid_);
  json.key("options").properties(options_);
  if (position.snapshot_id) json.key("snapshot-id").number(*position.snapshot_id);
  json.key("owes-existing").boolean(position.owes_existing).end_object();
  const std::string text = json.take() + '\n';

  const std::string draft = path_.string() + ".draft";
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.is_open()) fail_on_checkpoint("write", name_);
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = ::write(file.get(), rest.data(), rest.size());
    if (written < 0 && errno != EINTR) fail_on_checkpoint("write", name_);
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
  if (::fsync(file.get()) != 0 || std::rename(draft.c_str(), path_.c_str()) != 0) {
    fail_on_checkpoint("write", name_);
  }
  const Descriptor folder(::open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder.is_open() || (::fsync(folder.get()) != 0 && errno != EINVAL)) {
    fail_on_checkpoint("sync the folder of", name_);
  }
}

}  // namespace serac::following
