#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "net/renewed.h"
#include "storage/locations.h"
#include "storage/storage.h"

namespace serac::remote {

/// A file that is stored in parts, and shows only once it is finished.
class Upload {
 public:
  virtual ~Upload() = default;

  /// Whether parts may be added at the same time, and so in any order.
  virtual bool is_parallel() const = 0;
  /// Parts are numbered from 1. All but the last are whole mebibytes, and at least five.
  virtual void add(int number, int64_t offset, std::string_view bytes, bool is_last) = 0;
  virtual void finish(int parts) = 0;
  virtual void abort() = 0;
};

struct Listed {
  std::string key;
  int64_t size = 0;
  int64_t modified_ms = 0;
  bool is_folder = false;
};

struct StoreSetup {
  const Runtime& runtime;
  std::shared_ptr<net::HttpClient> http;
  /// Its key means nothing.
  RemoteLocation root;
  std::shared_ptr<net::Renewed<Properties>> settings;
  /// Whether credentials in the settings are a catalog's, and so may change.
  bool is_lent = false;
  SignRequest sign{};
};

/// One bucket, container or file system. Thread-safe. Errors give the cause, not the location.
class ObjectStore {
 public:
  explicit ObjectStore(StoreSetup setup);
  virtual ~ObjectStore() = default;

  std::string get(const std::string& key);
  /// Fills `out`, which is not empty, as far as the file reaches. Returns the file's size, unless
  /// `expected_size` is given and the store would need another request to tell.
  virtual int64_t read(const std::string& key, int64_t offset, std::span<char> out,
                       std::optional<int64_t> expected_size);
  virtual void put(const std::string& key, std::string_view bytes) = 0;
  virtual std::unique_ptr<Upload> start_upload(const std::string& key) = 0;
  virtual int64_t part_bytes() const = 0;

  /// A missing file is no error.
  virtual void remove(const std::string& key) = 0;
  /// The most that remove_batch() takes.
  virtual size_t batch_size() const { return 1; }
  /// Returns the keys that may still be there, to be deleted one by one. Throws if the store is too
  /// busy for that.
  virtual std::vector<std::string> remove_batch(std::span<const std::string> keys) {
    return {keys.begin(), keys.end()};
  }

  /// `prefix` is empty or ends in a slash. The key of a folder does not.
  virtual void list(const std::string& prefix, bool is_deep,
                    const std::function<void(Listed)>& visit) = 0;

  /// Authorizes and sends, again after a transient failure or with fresh credentials.
  net::Response call(const net::Request& request);
  /// The same, but it throws unless the request succeeds.
  net::Response must(const net::Request& request);
  [[noreturn]] void refuse(const net::Response& response) const;

 protected:
  /// Repeats `attempt` as the settings say.
  net::Response retrying(const std::function<net::Response()>& attempt) const;
  void refuse_if_busy(const net::Response& response) const;

  virtual net::Request download(const std::string& key) = 0;
  virtual void authorize(net::Request& request, const Properties& current_settings) = 0;
  /// What the body of a failure says.
  virtual std::string complaint(const net::Response& response) const = 0;
  /// One try. A store overrides it to follow redirects.
  virtual net::Response exchange(net::Request request, const Properties& current_settings);

  const StoreSetup setup_;
  /// As they were at first.
  const Properties settings_;
};

std::shared_ptr<ObjectStore> open_s3(StoreSetup setup);
std::shared_ptr<ObjectStore> open_gcs(StoreSetup setup);
std::shared_ptr<ObjectStore> open_azure(StoreSetup setup);
std::shared_ptr<ObjectStore> open_webhdfs(StoreSetup setup);

/// ISO 8601 or HTTP's format. Throws for any other, since a wrong age could cost a file.
int64_t parse_store_time(std::string_view text);
int64_t parse_store_size(std::string_view text);

}  // namespace serac::remote
