#include "commit/encryption_changes.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/column_keys.h"
#include "crypto/table_keys.h"
#include "write/write_plan.h"

namespace serac {
namespace {

using crypto::kColumnsKeyId;
using crypto::kDataKeyPrefix;
using crypto::kEncryptedColumnIds;
using crypto::kEncryptedColumns;
using crypto::kTableKeyId;

constexpr std::string_view kColumnPropertiesPrefix = "serac.encryption.";

/// What a list of updates does that may bear on encryption.
struct Touched {
  std::set<std::string, std::less<>> properties;
  bool definition = false;

  explicit Touched(const std::vector<TableUpdate>& updates) {
    for (const TableUpdate& one : updates) {
      if (const auto* set = std::get_if<update::SetProperties>(&one)) {
        for (const auto& [key, value] : set->values) properties.insert(key);
      } else if (const auto* remove = std::get_if<update::RemoveProperties>(&one)) {
        properties.insert(remove->keys.begin(), remove->keys.end());
      }
      definition |= std::holds_alternative<update::SetCurrentSchema>(one) ||
                    std::holds_alternative<update::SetDefaultSpec>(one) ||
                    std::holds_alternative<update::SetDefaultSortOrder>(one);
    }
  }

  bool any_property(std::string_view prefix) const {
    const auto first = properties.lower_bound(prefix);
    return first != properties.end() && first->starts_with(prefix);
  }
};

void check_column_properties(Runtime& runtime, const TableMetadata* before,
                             const TableMetadata& next, const Touched& touched) {
  for (const std::string& key : touched.properties) {
    if (!key.starts_with(kColumnPropertiesPrefix) || key == kEncryptedColumns ||
        key == kColumnsKeyId) {
      continue;
    }
    const auto old = before != nullptr ? find_property(before->properties, key) : std::nullopt;
    const auto now = find_property(next.properties, key);
    if (old == now) continue;
    if (key.starts_with(kDataKeyPrefix)) {
      if (!now)
        fail(ErrorKind::Invalid, "the property {} holds a key that files need, and must stay", key);
      // It is being restored, and this shows that it is the key that its name says.
      crypto::unwrap_data_key(runtime, next, key.substr(kDataKeyPrefix.size()));
      continue;
    }
    if (key == kEncryptedColumnIds ? touched.properties.contains(kEncryptedColumns) : !now)
      continue;
    fail(ErrorKind::Invalid, "the property {} cannot be set; there are {} and {}", key,
         kEncryptedColumns, kColumnsKeyId);
  }
}

void check_whole_table(const TableMetadata* before, const TableMetadata& next) {
  const bool was_encrypted = before != nullptr && crypto::is_encrypted_whole(before->properties);
  if (!crypto::is_encrypted_whole(next.properties)) {
    if (!was_encrypted) return;
    fail(ErrorKind::Invalid, "{} cannot be unset; CREATE TABLE AS makes a plain copy", kTableKeyId);
  }
  if (next.properties.at(kTableKeyId).empty()) fail(ErrorKind::Invalid, "{} is empty", kTableKeyId);
  if (!was_encrypted && before != nullptr && !before->snapshots.empty()) {
    fail(ErrorKind::Invalid,
         "{} can only be set before a table has rows; CREATE TABLE AS makes an encrypted copy",
         kTableKeyId);
  }
  if (!first_property(next.properties, {kEncryptedColumns}).empty()) {
    fail(ErrorKind::Invalid, "{} encrypts the whole table, so {} cannot be set as well",
         kTableKeyId, kEncryptedColumns);
  }
}

/// A dropped column stays listed, for the files that hold it, and a new one of its name is
/// encrypted too.
std::set<int32_t> follow_encrypted_columns(const TableMetadata& before, const Schema& schema) {
  const std::set<int32_t> known = crypto::encrypted_columns(before);
  const auto is_new = [&](const Field& column) { return column.id > before.last_column_id; };
  std::set<int32_t> ids = known;
  for (const int32_t id : known) {
    const std::vector<const Field*> old = before.path_to_any_field(id);
    if (old.empty() || find_field(schema.fields, id) != nullptr) continue;
    const Field* heir = find_field_named(schema.fields, old[0]->name);
    if (heir != nullptr && is_new(*heir)) {
      ids.insert(heir->id);
    } else if (find_field(before.schema().fields, id) != nullptr &&
               std::ranges::any_of(schema.fields, is_new)) {
      // Its values may be in one of those.
      fail(ErrorKind::Invalid,
           "the encrypted column {} would give way to plain ones; give {} with the new definition",
           quote_name_if_needed(old[0]->name), kEncryptedColumns);
    }
  }
  return ids;
}

std::vector<std::string> names_among(const std::set<int32_t>& ids, const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& column : schema.fields) {
    if (ids.contains(column.id)) names.push_back(quote_name_if_needed(column.name));
  }
  return names;
}

/// A misspelt property would otherwise leave a table plain, without a word.
void check_asks_for_something(const TableMetadata& next, const Touched& touched) {
  for (const std::string& key : touched.properties) {
    if (!key.starts_with("encryption.") || !next.properties.contains(key) || key == kTableKeyId ||
        key == crypto::kDataKeyLength) {
      continue;
    }
    fail(ErrorKind::Invalid, "there is no table property {}; there are {} and {}", key, kTableKeyId,
         kEncryptedColumns);
  }
  if (touched.properties.contains(kColumnsKeyId) && next.properties.contains(kColumnsKeyId) &&
      !next.properties.contains(kEncryptedColumns) &&
      !next.properties.contains(kEncryptedColumnIds)) {
    fail(ErrorKind::Invalid, "{} needs {}; to encrypt the whole table, set {} instead",
         kColumnsKeyId, kEncryptedColumns, kTableKeyId);
  }
}

void apply_more(std::vector<TableUpdate> more, TableMetadata& next,
                std::vector<TableUpdate>& updates) {
  if (more.empty()) return;
  next = apply_updates(&next, "", more, 0);
  std::ranges::move(more, std::back_inserter(updates));
}

void set_properties(Properties values, TableMetadata& next, std::vector<TableUpdate>& updates) {
  std::erase_if(values,
                [&](auto& one) { return find_property(next.properties, one.first) == one.second; });
  if (values.empty()) return;
  std::vector<TableUpdate> more;
  more.emplace_back(update::SetProperties{std::move(values)});
  apply_more(std::move(more), next, updates);
}

}  // namespace

Properties EncryptionChanges::column_properties(Runtime& runtime, const TableMetadata* before,
                                                const TableMetadata& next, bool names_columns) {
  const Schema& schema = next.schema();
  const std::string names = first_property(next.properties, {kEncryptedColumns});
  const std::set<int32_t> ids = names_columns || before == nullptr
                                    ? crypto::columns_named(names, schema)
                                    : follow_encrypted_columns(*before, schema);
  Properties properties;
  std::vector<std::string> numbers;
  for (const int32_t id : ids) numbers.push_back(std::to_string(id));
  if (!ids.empty() || next.properties.contains(kEncryptedColumnIds)) {
    properties[kEncryptedColumnIds] = join(numbers, ",");
  }
  if (ids.empty()) return properties;

  if (!names_columns && before != nullptr &&
      names_among(ids, schema) != names_among(ids, before->schema())) {
    properties[kEncryptedColumns] = join(names_among(ids, schema), ",");
  }
  const std::string master = first_property(next.properties, {kColumnsKeyId});
  if (master.empty()) {
    fail(ErrorKind::Invalid, "{} needs {}, the name of a master key", kEncryptedColumns,
         kColumnsKeyId);
  }
  if (new_data_key_.empty() && properties_under(next.properties, kDataKeyPrefix).empty()) {
    new_data_key_ = crypto::new_data_key(runtime, master);
  }
  for (const auto& [key, value] : new_data_key_) {
    if (!next.properties.contains(key)) properties[key] = value;
  }
  return properties;
}

void EncryptionChanges::complete(Runtime& runtime, const TableMetadata* before, TableMetadata& next,
                                 std::vector<TableUpdate>& updates) {
  const Touched touched(updates);
  check_asks_for_something(next, touched);
  const bool touches_columns = touched.any_property(kColumnPropertiesPrefix);
  if (touches_columns || touched.properties.contains(kTableKeyId)) check_whole_table(before, next);
  for (const char* key : {kTableKeyId, crypto::kDataKeyLength}) {
    if (next.format_version < 3 && touched.properties.contains(key) &&
        next.properties.contains(key)) {
      fail(ErrorKind::Invalid, "{} needs 'format-version' = '3'", key);
    }
  }
  if (touched.properties.contains(kTableKeyId) && crypto::is_encrypted_whole(next.properties)) {
    apply_more(crypto::rewrap_table_keys(runtime, next), next, updates);
    apply_more(crypto::ensure_wrapping_key(runtime, next), next, updates);
  }
  if (touches_columns) check_column_properties(runtime, before, next, touched);
  if (touches_columns || (touched.definition && crypto::has_encryption(next.properties))) {
    set_properties(
        column_properties(runtime, before, next, touched.properties.contains(kEncryptedColumns)),
        next, updates);
  }
  if (touches_columns && next.properties.contains(kColumnsKeyId)) {
    set_properties(crypto::rewrap_data_keys(runtime, next), next, updates);
  }
  const bool may_change_files =
      touched.definition || touches_columns || touched.any_property("write.") ||
      touched.any_property("serac.write.") || touched.properties.contains(kTableKeyId);
  if (may_change_files && crypto::has_encryption(next.properties)) check_can_encrypt(next);
}

void check_encrypted_alike(const TableMetadata& written_for, const TableState& table) {
  const TableMetadata& now = *table.metadata;
  if (&now == &written_for || !crypto::has_encryption(now.properties)) return;
  std::set<int32_t> added = crypto::encrypted_columns(now);
  const std::set<int32_t> then = crypto::encrypted_columns(written_for);
  std::erase_if(added, [&](int32_t id) {
    return then.contains(id) || find_field(written_for.schema().fields, id) == nullptr;
  });
  if (!added.empty() || crypto::is_encrypted_whole(now.properties) !=
                            crypto::is_encrypted_whole(written_for.properties)) {
    fail(ErrorKind::Conflict, "another writer has turned on encryption for {} meanwhile",
         table.id.to_string());
  }
}

}  // namespace serac
