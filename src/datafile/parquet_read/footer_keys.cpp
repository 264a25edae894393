#include "datafile/parquet_read/footer_keys.h"

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "crypto/column_keys.h"
#include "datafile/parquet_read/bare_footer.h"

namespace serac::parquet_read {
namespace {

bool holds_encrypted_leaf(const StoredField& field, const RowGroup& group) {
  if (field.kind == StoredField::Kind::Primitive) return group.columns[field.column].is_encrypted;
  return std::ranges::any_of(
      field.children, [&](const StoredField& child) { return holds_encrypted_leaf(child, group); });
}

/// What the table says counts too, since nothing has yet shown that the footer is unchanged.
const Field* wanted_encrypted_column(const Footer& footer, const FileRequest& request) {
  std::set<int32_t> encrypted;
  if (request.table != nullptr) encrypted = crypto::encrypted_columns(*request.table);
  for (const StoredField& column : footer.schema.root.children) {
    if (column.id && !footer.row_groups.empty() &&
        holds_encrypted_leaf(column, footer.row_groups[0])) {
      encrypted.insert(*column.id);
    }
  }
  std::vector<FieldPath> wanted = request.columns;
  for (const int32_t id : referenced_fields(request.filter)) {
    wanted.push_back(path_to_field(request.schema, id));
  }
  for (const FieldPath& path : wanted) {
    if (!path.empty() && encrypted.contains(path[0]->id)) return path[0];
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<const ModuleCipher> cipher_for_columns(Runtime& runtime, const Footer& footer,
                                                       const DataFile& file,
                                                       const FileRequest& request) {
  if (!footer.signing) {
    if (!file.path.ends_with(kEncryptedColumnsSuffix)) return nullptr;
    corrupt("it should have encrypted columns: it was changed, or swapped for another file");
  }
  const Field* column = wanted_encrypted_column(footer, request);
  if (column == nullptr) return nullptr;
  try {
    if (request.table == nullptr || !file.path.ends_with(kEncryptedColumnsSuffix)) {
      fail(ErrorKind::Unsupported, "Serac did not encrypt it, and does not know its key");
    }
    const std::string key = crypto::unwrap_data_key(runtime, *request.table, footer.signing->key_id)
                                .for_file(footer.signing->file_id);
    return std::make_shared<const ModuleCipher>(
        key, std::string(columns_aad_prefix(file.path)) + footer.signing->file_id);
  } catch (const Error& error) {
    fail(error.kind(), "the column {} is encrypted: {}", quote_name_if_needed(column->name),
         std::string_view(error.what()));
  }
}

bool exposes_any(const InputFile& file, const std::set<int32_t>& columns) {
  int64_t fetched = 0;
  const auto footer = read_footer(file, fetched);
  return !footer->row_groups.empty() &&
         std::ranges::any_of(footer->schema.root.children, [&](const StoredField& column) {
           return (!column.id || columns.contains(*column.id)) &&
                  !holds_encrypted_leaf(column, footer->row_groups[0]);
         });
}

}  // namespace serac::parquet_read
