#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/runtime.h"

namespace serac::crypto {

/// Holds master keys, and wraps other keys with them. Thread-safe.
class KeyService {
 public:
  virtual ~KeyService() = default;

  virtual std::string wrap(std::string_view master_id, std::string_view key) = 0;
  /// Throws if that master key did not wrap it.
  virtual std::string unwrap(std::string_view master_id, std::string_view wrapped) = 0;
  /// Never replaces one.
  virtual void create(std::string_view master_id) = 0;
};

/// Lines of a name, a space and a key in base64. It is read at each call.
std::unique_ptr<KeyService> open_key_file(std::string path);
/// By the runtime's kms.* and client.* settings. It must not outlive the runtime.
std::unique_ptr<KeyService> open_aws_kms(const Runtime& runtime);

}  // namespace serac::crypto
