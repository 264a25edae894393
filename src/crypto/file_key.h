#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "serac/properties.h"

namespace serac::crypto {

/// These two are Iceberg's table properties.
inline constexpr const char* kTableKeyId = "encryption.key-id";
inline constexpr const char* kDataKeyLength = "encryption.data-key-length";

inline bool is_encrypted_whole(const Properties& table) { return table.contains(kTableKeyId); }
/// In bytes. Throws for a bad value.
size_t data_key_length(const Properties& table);

/// What opens one file of an encrypted table. Manifests hold it as key_metadata.
struct FileKey {
  std::string key;
  std::string aad_prefix{};
  /// Of the encrypted file.
  std::optional<int64_t> file_bytes{};

  /// Nothing unless the table is encrypted as a whole.
  static std::optional<FileKey> for_new_file(const Properties& table);
  /// Nothing for a file that is not encrypted.
  static std::optional<FileKey> of(const std::optional<std::string>& key_metadata);

  /// In Iceberg's standard form, for a file of that size.
  std::string metadata(int64_t bytes) const;
};

}  // namespace serac::crypto
