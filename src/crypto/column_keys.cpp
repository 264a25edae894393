#include "crypto/column_keys.h"

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/aes.h"
#include "crypto/file_key.h"
#include "crypto/keyring.h"
#include "net/digests.h"
#include "spec/write_order.h"

namespace serac::crypto {
namespace {

constexpr size_t kDataKeyBytes = 32;
constexpr size_t kDataKeyIdBytes = 8;

std::vector<std::string> listed_names(std::string_view text) try {
  std::vector<std::string> names;
  Tokens tokens(text);
  if (tokens.at_end()) return names;
  do {
    names.push_back(join(tokens.dotted_name(), "."));
  } while (tokens.accept(","));
  tokens.expect_end();
  return names;
} catch (const Error&) {
  fail(ErrorKind::Invalid,
       "{} takes names with commas between them, in double quotes if they have spaces, not '{}'",
       kEncryptedColumns, text);
}

[[noreturn]] void fail_no_column(std::string_view name) {
  fail(ErrorKind::Invalid, "{} names {}, but there is no such column{}", kEncryptedColumns,
       quote_name_if_needed(name),
       name.contains('.') ? "; a nested column can only be encrypted whole" : "");
}

/// A fingerprint, by which a value that is set by hand is known to be the right key.
std::string data_key_id(std::string_view key) {
  return to_hex(net::hmac_sha256(key, "id").substr(0, kDataKeyIdBytes));
}

struct WrappedKey {
  std::string bytes;
  std::string master_id;

  static WrappedKey parse(std::string_view id, std::string_view text) {
    const size_t space = text.find(' ');
    const std::optional<std::string> bytes = from_base64(text.substr(0, space));
    if (!bytes || space == text.npos) {
      fail(ErrorKind::Corrupt, "the table property {}{} is damaged", kDataKeyPrefix, id);
    }
    return {*bytes, std::string(text.substr(space + 1))};
  }

  std::string text() const { return to_base64(bytes) + ' ' + master_id; }
};

}  // namespace

std::set<int32_t> columns_named(std::string_view names, const Schema& schema) {
  std::set<int32_t> ids;
  for (const std::string& name : listed_names(names)) {
    const Field* column = find_field_named(schema.fields, name);
    if (column == nullptr) fail_no_column(name);
    ids.insert(column->id);
  }
  return ids;
}

std::set<int32_t> encrypted_columns(const TableMetadata& table) {
  std::set<int32_t> ids;
  const auto names = find_property(table.properties, kEncryptedColumns);
  const auto recorded = find_property(table.properties, kEncryptedColumnIds);
  for (const std::string& id : recorded ? split(*recorded, ',') : std::vector<std::string>()) {
    if (const auto number = parse_integer(id)) ids.insert(static_cast<int32_t>(*number));
  }
  for (const std::string& name : listed_names(names.value_or(""))) {
    if (const Field* column = find_field_named(table.schema().fields, name)) ids.insert(column->id);
  }
  return ids;
}

std::set<int32_t> encrypted_fields(const TableMetadata& table) {
  const std::set<int32_t> columns = encrypted_columns(table);
  std::set<int32_t> ids;
  if (columns.empty()) return ids;
  for (const auto& schema : table.schemas) {
    for_each_field(schema->fields, [&](std::span<const Field* const> path) {
      if (columns.contains(path[0]->id)) ids.insert(path.back()->id);
    });
  }
  return ids;
}

void check_layout_hides(const TableMetadata& table, std::span<const int32_t> sorted_by) {
  const std::set<int32_t> fields = encrypted_fields(table);
  const auto refuse = [&](int32_t id, std::string_view problem) {
    if (!fields.contains(id)) return;
    fail(ErrorKind::Invalid, "the column {} cannot be encrypted {}: that would give it away",
         full_name(table.path_to_any_field(id)), problem);
  };
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) {
      if (field.transform.kind == Transform::Kind::Void) continue;
      refuse(field.source_id, spec.id == table.default_spec_id
                                  ? "and partitioned by"
                                  : "while the table keeps an older partitioning by it");
    }
  }
  for (const SortField& field : table.sort_order().fields) refuse(field.source_id, "and sorted by");
  for (const int32_t id : z_order_of(table)) refuse(id, "and sorted by");
  for (const int32_t id : sorted_by) refuse(id, "and sorted by");
}

bool encrypts_any(const TableMetadata& table, std::span<const int32_t> fields) {
  const std::set<int32_t> encrypted = encrypted_fields(table);
  return is_encrypted_whole(table.properties) ||
         std::ranges::any_of(fields, [&](int32_t id) { return encrypted.contains(id); });
}

bool has_encryption(const Properties& table) {
  return is_encrypted_whole(table) ||
         !first_property(table, {kEncryptedColumns, kEncryptedColumnIds}).empty();
}

std::string DataKey::for_file(std::string_view file_id) const {
  return net::hmac_sha256(key, file_id);
}

Properties new_data_key(Runtime& runtime, std::string_view master_id) {
  WrappedKey wrapped;
  const std::string key = random_bytes(kDataKeyBytes);
  wrapped.bytes = keyring_of(runtime).wrap(master_id, key);
  wrapped.master_id = master_id;
  Properties properties;
  properties[std::string(kDataKeyPrefix) + data_key_id(key)] = wrapped.text();
  return properties;
}

DataKey unwrap_data_key(Runtime& runtime, const TableMetadata& table,
                        std::optional<std::string_view> id) {
  const Properties keys = properties_under(table.properties, kDataKeyPrefix);
  const auto found = id ? keys.find(*id) : keys.begin();
  if (found == keys.end() && id) {
    fail(ErrorKind::NoKey, "its key is gone from the table's properties, whose names start '{}'",
         kDataKeyPrefix);
  }
  if (found == keys.end()) {
    fail(ErrorKind::NoKey, "the table has no data key; set {} and {} again, with Serac",
         kEncryptedColumns, kColumnsKeyId);
  }
  const WrappedKey wrapped = WrappedKey::parse(found->first, found->second);
  DataKey key{found->first};
  key.key = keyring_of(runtime).unwrap(wrapped.master_id, wrapped.bytes);
  if (data_key_id(key.key) == key.id) return key;
  fail(ErrorKind::Corrupt, "the table property {}{} holds another key", kDataKeyPrefix, key.id);
}

Properties rewrap_data_keys(Runtime& runtime, const TableMetadata& table) {
  const std::string& master = table.properties.at(kColumnsKeyId);
  Properties changed;
  for (const auto& [id, text] : properties_under(table.properties, kDataKeyPrefix)) {
    WrappedKey wrapped = WrappedKey::parse(id, text);
    if (wrapped.master_id == master) continue;
    wrapped.bytes = keyring_of(runtime).rewrap(wrapped.master_id, wrapped.bytes, master);
    wrapped.master_id = master;
    changed[std::string(kDataKeyPrefix) + id] = wrapped.text();
  }
  return changed;
}

}  // namespace serac::crypto
