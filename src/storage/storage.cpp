#include "storage/storage.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "storage/remote/remote_file.h"

namespace serac {

struct Storage::Shared {
  explicit Shared(std::shared_ptr<Runtime> shared) : runtime(std::move(shared)), uploads(runtime) {}

  /// Stores with the same options share connections.
  std::shared_ptr<net::HttpClient> client_for(StoreKind kind, const Properties& settings) {
    const auto milliseconds = [&](std::string_view key, std::string_view key_in_seconds,
                                  int64_t usual) {
      const double seconds =
          double_property(settings, key_in_seconds, static_cast<double>(usual) / 1000);
      return integer_property(settings, key,
                              static_cast<int64_t>(std::clamp(seconds, 0.001, 1e6) * 1000), 1);
    };
    const net::HttpOptions options{
        .connect_timeout_ms =
            milliseconds("http-client.connection-timeout-ms", "s3.connect-timeout", 10'000),
        .stall_timeout_ms =
            milliseconds("http-client.socket-timeout-ms", "s3.request-timeout", 60'000),
        .ca_file = first_property(settings, {"http-client.ca-file"}),
        .proxy = first_property(settings, {"http-client.proxy-endpoint", "s3.proxy-uri"}),
        .negotiates = kind == StoreKind::Hdfs};
    const std::lock_guard lock(mutex);
    auto& client =
        clients[std::format("{} {} {} {} {}", options.connect_timeout_ms, options.stall_timeout_ms,
                            options.negotiates, options.ca_file, options.proxy)];
    if (!client) client = std::make_shared<net::HttpClient>(options);
    return client;
  }

  const std::shared_ptr<Runtime> runtime;
  const std::shared_ptr<FileIO> local = local_file_io();
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<net::HttpClient>> clients;
  remote::Uploads uploads;
};

namespace {

/// The key of the credentials for a location, or "".
std::string credentials_prefix(const StorageAccess& access, std::string_view location) {
  std::string longest;
  if (access.credentials.empty()) return longest;
  const std::string comparable = comparable_location(location);
  for (const auto& [prefix, settings] : access.credentials) {
    const bool fits = location.starts_with(prefix) ||
                      (is_remote(prefix) && is_within(comparable, comparable_location(prefix)));
    if (fits && prefix.size() > longest.size()) longest = prefix;
  }
  return longest;
}

net::Lease<Properties> settings_for(const StorageAccess& access, std::string_view location) {
  const auto credentials = access.credentials.find(credentials_prefix(access, location));
  net::Lease<Properties> lease{access.settings};
  if (credentials != access.credentials.end()) {
    // It would not go with the keys that are lent.
    if (credentials->second.contains("s3.access-key-id")) lease.value.erase("s3.session-token");
    lease.value = overlaid(lease.value, credentials->second);
  }
  for (const auto& [key, value] : lease.value) {
    if (!access.renew || !key.contains("token-expires-at")) continue;
    lease.expires_ms =
        std::min(lease.expires_ms, parse_integer(value).value_or(net::kNeverExpires));
  }
  return lease;
}

/// Sends each location to the disk or to its store.
class AnyFileIO final : public FileIO {
 public:
  AnyFileIO(std::shared_ptr<Storage::Shared> shared, StorageAccess access)
      : shared_(std::move(shared)), local_(*shared_->local), access_(std::move(access)) {}

  std::shared_ptr<InputFile> open(std::string_view location) override {
    if (!is_remote(location)) return local_.open(location);
    return remote::open_remote_input(shared_->runtime, stored_file(location), std::nullopt);
  }

  std::shared_ptr<InputFile> open_sized(std::string_view location, int64_t size) override {
    if (!is_remote(location) || size <= 0) return open(location);
    return remote::open_remote_input(shared_->runtime, stored_file(location), size);
  }

  std::string read_file(std::string_view location) override {
    if (!is_remote(location)) return local_.read_file(location);
    const remote::RemoteFile file = stored_file(location);
    return doing("cannot read", location, [&] { return file.store->get(file.key); });
  }

  std::unique_ptr<OutputFile> create(std::string_view location) override {
    return is_remote(location) ? shared_->uploads.create(file_at(location))
                               : local_.create(location);
  }

  void remove(std::string_view location) override {
    if (!is_remote(location)) return local_.remove(location);
    shared_->uploads.give_up(location);
    const remote::RemoteFile file = file_at(location);
    doing("cannot delete", location, [&] { file.store->remove(file.key); });
  }

  void remove_many(std::span<const std::string> locations) override {
    std::map<std::shared_ptr<remote::ObjectStore>, std::map<std::string, const std::string*>>
        by_store;
    std::vector<std::string> on_disk;
    for (const std::string& location : locations) {
      if (!is_remote(location)) {
        on_disk.push_back(location);
        continue;
      }
      shared_->uploads.give_up(location);
      remote::RemoteFile file = file_at(location);
      by_store[file.store][std::move(file.key)] = &location;
    }
    local_.remove_many(on_disk);
    for (const auto& [store, files] : by_store) remove_from(*store, files);
  }

  std::vector<std::string> list(std::string_view folder) override {
    if (!is_remote(folder)) return local_.list(folder);
    std::set<std::string> names;
    list_remote(folder, false, [&](remote::Listed entry) { names.insert(std::move(entry.key)); });
    return {names.begin(), names.end()};
  }

  std::vector<FileStatus> list_tree(std::string_view folder) override {
    if (!is_remote(folder)) return local_.list_tree(folder);
    std::vector<FileStatus> files;
    list_remote(folder, true, [&](const remote::Listed& entry) {
      if (entry.is_folder) return;
      files.emplace_back(std::format("{}/{}", folder, entry.key), entry.size, entry.modified_ms);
    });
    return files;
  }

  void sync(std::span<const std::string> locations, std::string_view durable_folder) override {
    std::vector<std::string> on_disk;
    for (const std::string& location : locations) {
      is_remote(location) ? shared_->uploads.wait_for(location) : on_disk.push_back(location);
    }
    if (!on_disk.empty()) local_.sync(on_disk, is_remote(durable_folder) ? "" : durable_folder);
  }

 private:
  template <typename Action>
  static std::invoke_result_t<Action> doing(std::string_view failure, std::string_view location,
                                            Action action) {
    try {
      return action();
    } catch (...) {
      rethrow_in(failure, location, ErrorKind::Io);
    }
  }

  std::shared_ptr<remote::ObjectStore> open_store(const RemoteLocation& root,
                                                  std::string_view location) const {
    const Runtime& runtime = *shared_->runtime;
    const net::Lease<Properties> first = settings_for(access_, location);
    auto renew = [renew = access_.renew, location = std::string(location)](const Properties* old) {
      return renew ? settings_for(renew(), location) : net::Lease<Properties>{*old};
    };
    remote::StoreSetup setup{
        runtime,
        shared_->client_for(root.kind, first.value),
        root,
        std::make_shared<net::Renewed<Properties>>(runtime, std::move(renew), first),
        access_.renew != nullptr,
        access_.sign};
    switch (root.kind) {
      case StoreKind::S3: return remote::open_s3(std::move(setup));
      case StoreKind::Gcs: return remote::open_gcs(std::move(setup));
      case StoreKind::Azure: return remote::open_azure(std::move(setup));
      default: return remote::open_webhdfs(std::move(setup));
    }
  }

  remote::RemoteFile place_of(std::string_view location) {
    RemoteLocation parsed = parse_remote_location(location);
    const std::string name = std::format("{} {} {}", parsed.scheme, parsed.authority,
                                         credentials_prefix(access_, location));
    const std::lock_guard lock(mutex_);
    auto& store = stores_[name];
    if (!store)
      store = doing("cannot reach", location, [&] { return open_store(parsed, location); });
    return {store, std::move(parsed.key), std::string(location)};
  }

  /// A request for an empty key would be one for the whole bucket.
  remote::RemoteFile file_at(std::string_view location) {
    remote::RemoteFile file = place_of(location);
    if (file.key.empty() || file.key.ends_with('/'))
      fail(ErrorKind::Io, "'{}' is not a file", location);
    return file;
  }

  remote::RemoteFile stored_file(std::string_view location) {
    shared_->uploads.wait_for(location);
    return file_at(location);
  }

  /// Keys come relative to the folder.
  void list_remote(std::string_view folder, bool is_deep,
                   const std::function<void(remote::Listed)>& visit) {
    shared_->uploads.wait_for_all();
    const remote::RemoteFile place = place_of(std::format("{}/", without_trailing_slashes(folder)));
    doing("cannot list", folder, [&] {
      place.store->list(place.key, is_deep, [&](remote::Listed entry) {
        if (entry.key.size() <= place.key.size() || !entry.key.starts_with(place.key)) return;
        entry.key.erase(0, place.key.size());
        visit(std::move(entry));
      });
    });
  }

  void remove_from(remote::ObjectStore& store,
                   const std::map<std::string, const std::string*>& files) {
    ThreadPool& pool = shared_->runtime->io_pool;
    std::vector<std::string> keys;
    for (const auto& [key, location] : files) keys.push_back(key);
    const size_t most = store.batch_size();
    pool.for_each((keys.size() + most - 1) / most, [&](size_t number) {
      const auto batch =
          std::span(keys).subspan(number * most, std::min(most, keys.size() - number * most));
      const std::vector<std::string> left = batch.size() == 1
                                                ? std::vector{batch[0]}
                                                : doing("cannot delete", *files.at(batch[0]),
                                                        [&] { return store.remove_batch(batch); });
      pool.for_each(left.size(), [&](size_t i) {
        const auto file = files.find(left[i]);
        if (file == files.end()) fail(ErrorKind::Io, "cannot delete '{}'", left[i]);
        remove(*file->second);
      });
    });
  }

  const std::shared_ptr<Storage::Shared> shared_;
  FileIO& local_;
  const StorageAccess access_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<remote::ObjectStore>> stores_;
};

}  // namespace

Storage::Storage(std::shared_ptr<Runtime> runtime)
    : shared_(std::make_shared<Shared>(std::move(runtime))) {}

Context Storage::context(StorageAccess access) const {
  return {shared_->runtime, std::make_shared<AnyFileIO>(shared_, std::move(access))};
}

Context open_context(const Properties& conf) {
  return Storage(std::make_shared<Runtime>(conf)).context({conf});
}

}  // namespace serac
