#include "ingest/secrecy.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "crypto/column_keys.h"
#include "crypto/file_key.h"

namespace serac::ingestion {

Properties encrypted_like(const Properties& owner, std::span<const std::string> columns) {
  Properties properties;
  if (crypto::is_encrypted_whole(owner)) {
    properties[crypto::kTableKeyId] = owner.at(crypto::kTableKeyId);
  } else if (crypto::has_encryption(owner) && !columns.empty()) {
    std::vector<std::string> quoted;
    for (const std::string& name : columns) quoted.push_back(quote_name_if_needed(name));
    properties[crypto::kEncryptedColumns] = join(quoted, ",");
    properties[crypto::kColumnsKeyId] = first_property(owner, {crypto::kColumnsKeyId});
  }
  return properties;
}

void keep_encrypted(TableTransaction& transaction, Properties wanted) {
  const TableState table = transaction.table();
  const TableMetadata& metadata = *table.metadata;
  if (wanted.empty() || crypto::is_encrypted_whole(metadata.properties)) return;
  if (const auto names = wanted.find(crypto::kEncryptedColumns); names != wanted.end()) {
    const std::set<int32_t> encrypted = crypto::encrypted_columns(metadata);
    const std::set<int32_t> needed = crypto::columns_named(names->second, metadata.schema());
    if (std::ranges::includes(encrypted, needed)) return;
    for (const Field& column : metadata.schema().fields) {
      if (!encrypted.contains(column.id) || needed.contains(column.id)) continue;
      names->second += ',' + quote_name_if_needed(column.name);
    }
    if (!encrypted.empty()) wanted.erase(crypto::kColumnsKeyId);
  } else {
    wanted["format-version"] = "3";
  }
  try {
    transaction.update_properties(std::move(wanted));
  } catch (const Error& error) {
    fail(error.kind(), "{} must be encrypted, to hold values of an encrypted table: {}",
         table.id.to_string(), std::string_view(error.what()));
  }
}

void rethrow_without_values(const Error& error) {
  std::string message = error.what();
  const size_t first = message.find('\'');
  if (error.kind() != ErrorKind::Invalid || first == std::string::npos) throw;
  throw Error(error.kind(), message.replace(first, message.rfind('\'') - first + 1, "(hidden)"));
}

}  // namespace serac::ingestion
