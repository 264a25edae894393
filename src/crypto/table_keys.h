#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "crypto/file_key.h"
#include "spec/table_update.h"

// The encryption-keys of a table that is encrypted as a whole, laid out as Java does it. The master
// key wraps a key-encryption key, and that the key of each manifest list. A list holds the keys of
// its manifests, and those hold the keys of their files.

namespace serac::crypto {

/// Gives the table a key-encryption key under its master key, unless it has one that is not too
/// old.
std::vector<TableUpdate> ensure_wrapping_key(Runtime& runtime, const TableMetadata& table);

/// Encrypts the key metadata of a file that the table's metadata names. Adds to `updates` what the
/// table needs before it can decrypt that.
EncryptedKey encrypt_key(Runtime& runtime, const TableMetadata& table,
                         std::string_view key_metadata, std::vector<TableUpdate>& updates);

/// Nothing if the list is not encrypted.
std::optional<FileKey> manifest_list_key(Runtime& runtime, const TableMetadata& table,
                                         const Snapshot& snapshot);

/// Wraps with the table's master key all that another has wrapped.
std::vector<TableUpdate> rewrap_table_keys(Runtime& runtime, const TableMetadata& table);

}  // namespace serac::crypto
