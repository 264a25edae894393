#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "crypto/key_service.h"

namespace serac::crypto {

/// A key service, and the keys that it has wrapped or unwrapped, so that it is asked once for each.
/// Thread-safe.
class Keyring {
 public:
  explicit Keyring(std::unique_ptr<KeyService> service) : service_(std::move(service)) {}

  std::string wrap(std::string_view master_id, std::string_view key);
  std::string unwrap(std::string_view master_id, std::string_view wrapped);
  /// Checks that the new master key unwraps it again, since the old may be destroyed afterwards.
  std::string rewrap(std::string_view master_id, std::string_view wrapped,
                     std::string_view new_master_id);
  void create(std::string_view master_id) { service_->create(master_id); }

 private:
  const std::unique_ptr<KeyService> service_;
  std::mutex mutex_;
  /// By master key and wrapped bytes.
  std::map<std::pair<std::string, std::string>, std::string> known_;
};

/// Whether the settings name a key service. Without one, nothing encrypted can be read.
bool has_key_service(const Runtime& runtime);

/// By the settings encryption.kms-type and encryption.keyfile. Throws if there is none.
Keyring& keyring_of(Runtime& runtime);

}  // namespace serac::crypto
