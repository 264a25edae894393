#include "crypto/keyring.h"

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/aes.h"

namespace serac::crypto {
namespace {

constexpr std::string_view kKmsType = "encryption.kms-type";
constexpr std::string_view kKeyFile = "encryption.keyfile";

std::unique_ptr<KeyService> open_key_service(const Runtime& runtime) {
  const std::string type = to_lower(first_property(runtime.conf, {kKmsType}));
  std::string path = first_property(runtime.conf, {kKeyFile});
  if (type == "aws") return open_aws_kms(runtime);
  if (!type.empty() && type != "keyfile") {
    fail(ErrorKind::Unsupported, "{} must be keyfile or aws, not '{}'", kKmsType, type);
  }
  if (!path.empty()) return open_key_file(std::move(path));
  fail(ErrorKind::NoKey, "no key service is set up; set {}=keyfile and {}=PATH, or {}=aws",
       kKmsType, kKeyFile, kKmsType);
}

}  // namespace

std::string Keyring::wrap(std::string_view master_id, std::string_view key) {
  std::string wrapped = service_->wrap(master_id, key);
  const std::lock_guard lock(mutex_);
  known_.emplace(std::pair<std::string, std::string>(master_id, wrapped), key);
  return wrapped;
}

std::string Keyring::unwrap(std::string_view master_id, std::string_view wrapped) {
  std::pair<std::string, std::string> name(master_id, wrapped);
  // Held through the call, so that the threads of a scan make one between them.
  const std::lock_guard lock(mutex_);
  if (const auto known = known_.find(name); known != known_.end()) return known->second;
  std::string key = service_->unwrap(master_id, wrapped);
  if (!is_key_size(key.size())) {
    fail(ErrorKind::Corrupt, "what the master key '{}' unwraps is not a key", master_id);
  }
  return known_.emplace(std::move(name), std::move(key)).first->second;
}

std::string Keyring::rewrap(std::string_view master_id, std::string_view wrapped,
                            std::string_view new_master_id) {
  const std::string key = unwrap(master_id, wrapped);
  std::string rewrapped = service_->wrap(new_master_id, key);
  if (unwrap(new_master_id, rewrapped) != key) {
    fail(ErrorKind::Io, "the master key '{}' does not unwrap what it has wrapped", new_master_id);
  }
  return rewrapped;
}

bool has_key_service(const Runtime& runtime) {
  return !first_property(runtime.conf, {kKmsType, kKeyFile}).empty();
}

Keyring& keyring_of(Runtime& runtime) {
  const std::lock_guard lock(runtime.keyring_mutex);
  if (!runtime.keyring) runtime.keyring = std::make_shared<Keyring>(open_key_service(runtime));
  return *runtime.keyring;
}

}  // namespace serac::crypto
