#include "crypto/table_keys.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/aes.h"
#include "crypto/keyring.h"

namespace serac::crypto {
namespace {

/// Only a key-encryption key has this property. Its text is the AAD of the keys that it encrypts.
constexpr const char* kKeyTimestamp = "KEY_TIMESTAMP";
constexpr int64_t kWrappingKeyLifeMs = int64_t{730} * 86'400'000;
constexpr size_t kKeyIdBytes = 16;

struct KeyContents {
  std::string encrypted;
  Properties properties;

  bool wraps_keys() const { return properties.contains(kKeyTimestamp); }
  const std::string& timestamp() const { return properties.at(kKeyTimestamp); }
};

KeyContents contents_of(const EncryptedKey& key) {
  const JsonDocument document(key.json);
  KeyContents contents;
  contents.encrypted =
      from_base64(document.root().string_at("encrypted-key-metadata")).value_or("");
  if (contents.encrypted.empty()) {
    fail(ErrorKind::Corrupt, "the encryption key '{}' has no encrypted-key-metadata", key.id);
  }
  contents.properties = document.root().properties_at("properties");
  return contents;
}

EncryptedKey key_entry(std::string id, std::string encrypted_by, const KeyContents& contents) {
  JsonWriter out;
  out.begin_object().key("key-id").string(id);
  out.key("encrypted-key-metadata").string(to_base64(contents.encrypted));
  out.key("encrypted-by-id").string(encrypted_by);
  if (!contents.properties.empty()) out.key("properties").properties(contents.properties);
  return {std::move(id), std::move(encrypted_by), out.end_object().take()};
}

std::string new_key_id() { return to_base64(random_bytes(kKeyIdBytes)); }

const EncryptedKey& key_with_id(const TableMetadata& table, std::string_view id) {
  const auto found = std::ranges::find(table.encryption_keys, id, &EncryptedKey::id);
  if (found != table.encryption_keys.end()) return **found;
  fail(ErrorKind::Corrupt, "the table's encryption-keys lack the key '{}'", id);
}

EncryptedKey wrapping_key(Runtime& runtime, const TableMetadata& table,
                          std::vector<TableUpdate>& updates) {
  const std::string& master = table.properties.at(kTableKeyId);
  const int64_t now_ms = runtime.now_ms();
  for (const auto& key : table.encryption_keys) {
    if (key->encrypted_by != master) continue;
    const auto made = parse_integer(first_property(contents_of(*key).properties, {kKeyTimestamp}));
    if (made > now_ms - kWrappingKeyLifeMs) return *key;
  }
  KeyContents contents;
  contents.encrypted =
      keyring_of(runtime).wrap(master, random_bytes(data_key_length(table.properties)));
  contents.properties[kKeyTimestamp] = std::to_string(now_ms);
  EncryptedKey key = key_entry(new_key_id(), master, contents);
  updates.emplace_back(update::AddEncryptionKey{key});
  return key;
}

FileKey decrypt_key(Runtime& runtime, const TableMetadata& table, const EncryptedKey& key) {
  const EncryptedKey& wrapper = key_with_id(table, key.encrypted_by);
  const KeyContents wrapped = contents_of(wrapper);
  if (!wrapped.wraps_keys()) {
    fail(ErrorKind::Corrupt, "the encryption key '{}' has no {}", wrapper.id, kKeyTimestamp);
  }
  std::string unwrapped;
  try {
    unwrapped = keyring_of(runtime).unwrap(wrapper.encrypted_by, wrapped.encrypted);
  } catch (const Error& error) {
    fail(error.kind(), "the table at '{}' is encrypted with the key '{}': {}", table.location,
         wrapper.encrypted_by, std::string_view(error.what()));
  }
  std::optional<FileKey> file =
      FileKey::of(unseal(unwrapped, wrapped.timestamp(), contents_of(key).encrypted));
  if (file) return std::move(*file);
  fail(ErrorKind::Corrupt, "the encryption key '{}' fails to decrypt: the metadata was changed",
       key.id);
}

}  // namespace

std::vector<TableUpdate> ensure_wrapping_key(Runtime& runtime, const TableMetadata& table) {
  std::vector<TableUpdate> updates;
  wrapping_key(runtime, table, updates);
  return updates;
}

EncryptedKey encrypt_key(Runtime& runtime, const TableMetadata& table,
                         std::string_view key_metadata, std::vector<TableUpdate>& updates) {
  const EncryptedKey wrapper = wrapping_key(runtime, table, updates);
  const KeyContents wrapped = contents_of(wrapper);
  KeyContents contents;
  contents.encrypted = seal(keyring_of(runtime).unwrap(wrapper.encrypted_by, wrapped.encrypted),
                            wrapped.timestamp(), key_metadata);
  return key_entry(new_key_id(), wrapper.id, contents);
}

std::optional<FileKey> manifest_list_key(Runtime& runtime, const TableMetadata& table,
                                         const Snapshot& snapshot) {
  if (snapshot.key_id.empty()) return std::nullopt;
  return decrypt_key(runtime, table, key_with_id(table, snapshot.key_id));
}

std::vector<TableUpdate> rewrap_table_keys(Runtime& runtime, const TableMetadata& table) {
  const std::string& master = table.properties.at(kTableKeyId);
  std::vector<TableUpdate> updates;
  for (const auto& key : table.encryption_keys) {
    if (key->encrypted_by == master) continue;
    KeyContents contents = contents_of(*key);
    if (!contents.wraps_keys()) continue;
    Keyring& keyring = keyring_of(runtime);
    contents.encrypted = keyring.rewrap(key->encrypted_by, contents.encrypted, master);
    updates.emplace_back(update::RemoveEncryptionKey{key->id});
    updates.emplace_back(update::AddEncryptionKey{key_entry(key->id, master, contents)});
  }
  return updates;
}

}  // namespace serac::crypto
