#pragma once

#include <vector>

#include "catalog/table_state.h"
#include "spec/table_update.h"

namespace serac {

/// Keeps a table's keys in step with its properties and its schema, for one transaction.
class EncryptionChanges {
 public:
  /// `updates` made `next` of `before`, which is null for a new table. Adds to both what they call
  /// for: a first key, keys wrapped by a new master key, a renamed column's name. Throws for a
  /// change that would lose a key or expose values.
  void complete(Runtime& runtime, const TableMetadata* before, TableMetadata& next,
                std::vector<TableUpdate>& updates);

 private:
  Properties column_properties(Runtime& runtime, const TableMetadata* before,
                               const TableMetadata& next, bool names_columns);

  /// Files may have been written with it, so a retry must commit the same.
  Properties new_data_key_;
};

/// Throws ErrorKind::Conflict if the table has come to encrypt more than when files were written.
void check_encrypted_alike(const TableMetadata& written_for, const TableState& table);

}  // namespace serac
