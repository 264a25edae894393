#include "server/confinement.h"

#include <algorithm>
#include <filesystem>
#include <format>

#include "base/text.h"
#include "server/http/message.h"
#include "storage/locations.h"

namespace serac::server {
namespace {

/// One spelling of where a location leads, whether or not it exists. Empty if that is in doubt.
std::string destination_of(std::string_view location) {
  if (std::ranges::any_of(location, [](char c) { return static_cast<uint8_t>(c) < 0x20; }))
    return {};
  // Some stores and proxies resolve these, and some take a backslash for a slash.
  for (const std::string& segment : split(replace_all(location, "\\", "/"), '/')) {
    if (segment == "." || segment == "..") return {};
  }
  if (location.empty() || is_remote(location))
    return location.empty() ? "" : comparable_location(location);
  const std::filesystem::path path = local_path(location);
  if (!path.is_absolute()) return {};
  std::error_code error;
  // The usual case, a new file in a folder that exists, takes far fewer system calls this way.
  const bool is_new =
      std::filesystem::symlink_status(path, error).type() == std::filesystem::file_type::not_found;
  std::filesystem::path real =
      is_new ? std::filesystem::canonical(path.parent_path(), error) / path.filename() : "";
  if (!is_new || error) real = std::filesystem::weakly_canonical(path, error);
  return error ? std::string() : "file://" + std::string(without_trailing_slashes(real.native()));
}

/// A missing bucket or key is the server's fault, and must not pass for a missing table.
template <typename Action>
auto as_server(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Refusal(500, "InternalServerError",
                  std::format("the server's own storage: {}", error.what()));
  }
}

class ServerOutput final : public OutputFile {
 public:
  explicit ServerOutput(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  void write(std::string_view bytes) override {
    as_server([&] { file_->write(bytes); });
  }
  void close() override {
    as_server([&] { file_->close(); });
  }

 private:
  const std::unique_ptr<OutputFile> file_;
};

class ConfinedIO final : public FileIO {
 public:
  ConfinedIO(std::shared_ptr<FileIO> io, std::shared_ptr<const Folders> allowed, MetadataPtr table)
      : io_(std::move(io)), allowed_(std::move(allowed)), table_(std::move(table)) {}

  std::shared_ptr<InputFile> open(std::string_view location) override {
    return io_->open(checked(location));
  }
  std::shared_ptr<InputFile> open_sized(std::string_view location, int64_t size) override {
    return io_->open_sized(checked(location), size);
  }
  std::string read_file(std::string_view location) override {
    return io_->read_file(checked(location));
  }
  std::unique_ptr<OutputFile> create(std::string_view location) override {
    allowed_->require(location);
    return std::make_unique<ServerOutput>(as_server([&] { return io_->create(location); }));
  }
  std::vector<std::string> list(std::string_view folder) override {
    allowed_->require(folder);
    return as_server([&] { return io_->list(folder); });
  }
  std::vector<FileStatus> list_tree(std::string_view folder) override {
    return io_->list_tree(checked(folder));
  }
  void sync(std::span<const std::string> locations, std::string_view durable_folder) override {
    as_server([&] { io_->sync(locations, durable_folder); });
  }

  void remove(std::string_view location) override {
    if (!removable(std::vector{std::string(location)}).empty()) io_->remove(location);
  }

  void remove_many(std::span<const std::string> locations) override {
    io_->remove_many(removable(locations));
  }

 private:
  std::string_view checked(std::string_view location) const {
    allowed_->require(location);
    return location;
  }

  std::vector<std::string> removable(std::span<const std::string> locations) const {
    const Folders own = table_ ? Folders(std::vector{table_->location, table_->data_folder(),
                                                     table_->metadata_folder()})
                               : *allowed_;
    std::vector<std::string> kept;
    for (const std::string& location : locations) {
      // Removing a link takes the link, so its own folder counts as well as where it leads.
      const std::string beside = location.substr(0, location.rfind('/') + 1) + '\x7F';
      if (own.hold(location) && allowed_->hold(location) && own.hold(beside) &&
          allowed_->hold(beside))
        kept.push_back(location);
    }
    return kept;
  }

  const std::shared_ptr<FileIO> io_;
  const std::shared_ptr<const Folders> allowed_;
  const MetadataPtr table_;
};

}  // namespace

Folders::Folders(std::span<const std::string> folders, std::span<const std::string> except) {
  for (const std::string& folder : folders) {
    if (std::string real = destination_of(folder); !real.empty())
      folders_.push_back(std::move(real) + '/');
  }
  for (const std::string& start : except)
    except_.push_back(destination_of(absolute_location(start)));
}

bool Folders::hold(std::string_view location) const {
  if (folders_.empty()) return false;
  const std::string real = destination_of(location);
  const auto starts_it = [&](const std::string& start) { return real.starts_with(start); };
  return std::ranges::any_of(folders_, starts_it) && std::ranges::none_of(except_, starts_it);
}

void Folders::require(std::string_view location) const {
  if (!hold(location))
    refuse_as_forbidden(
        std::format("'{}' is not inside an allowed location", first_code_points(location, 1000)));
}

std::shared_ptr<FileIO> confined_io(std::shared_ptr<FileIO> io,
                                    std::shared_ptr<const Folders> allowed, MetadataPtr table) {
  return std::make_shared<ConfinedIO>(std::move(io), std::move(allowed), std::move(table));
}

}  // namespace serac::server
