#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "base/runtime.h"
#include "spec/table_metadata.h"

// The keys of a table with encrypted columns. They lie in its properties, which every engine keeps.

namespace serac::crypto {

/// Users set these two.
inline constexpr const char* kEncryptedColumns = "serac.encryption.columns";
inline constexpr const char* kColumnsKeyId = "serac.encryption.key-id";
/// The ids of those columns, which still hold after another engine has renamed one.
inline constexpr const char* kEncryptedColumnIds = "serac.encryption.column-ids";
/// Followed by a data key's id. The value is the wrapped key in base64, a space, and the id of the
/// master key. Writers who both turn encryption on thus cannot overwrite each other's.
inline constexpr std::string_view kDataKeyPrefix = "serac.encryption.data-key.";

/// The columns at the top that a value of serac.encryption.columns names. Throws for a name that
/// the schema lacks.
std::set<int32_t> columns_named(std::string_view names, const Schema& schema);
/// The columns that are to be encrypted, by name or by id.
std::set<int32_t> encrypted_columns(const TableMetadata& table);
/// The same with all the fields in them, of any schema.
std::set<int32_t> encrypted_fields(const TableMetadata& table);
/// Throws if the table is partitioned or sorted by an encrypted column, or would be sorted by one
/// of these fields: paths, manifests and the order of the rows would give its values away.
void check_layout_hides(const TableMetadata& table, std::span<const int32_t> sorted_by = {});
/// Whether any of these fields is encrypted, by itself or with the whole table.
bool encrypts_any(const TableMetadata& table, std::span<const int32_t> fields);
/// Whether the table or any of its columns is encrypted.
bool has_encryption(const Properties& table);

struct DataKey {
  std::string id;
  std::string key{};

  /// Each file has a key of its own, which keeps GCM far from its limit of uses.
  std::string for_file(std::string_view file_id) const;
};

/// The property that holds a new one.
Properties new_data_key(Runtime& runtime, std::string_view master_id);
/// Without an id, the one to write with.
DataKey unwrap_data_key(Runtime& runtime, const TableMetadata& table,
                        std::optional<std::string_view> id = {});
/// The properties that change when the table's master key wraps all that another has wrapped.
Properties rewrap_data_keys(Runtime& runtime, const TableMetadata& table);

}  // namespace serac::crypto
