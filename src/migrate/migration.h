#pragma once

#include <string>

#include "commit/table_transaction.h"
#include "migrate/hive_table.h"
#include "serac/migration.h"

namespace serac::hive {

struct Migration {
  MigrationOptions options{};
  FileChoice choice{};
  /// Of a new table.
  std::string location{};
  /// Whether it may create the table, and add and widen its columns.
  bool may_alter = true;
  /// Whether adopted files become the table's, for its maintenance to delete.
  bool hands_over = false;
};

/// Stages one run. List the source after the transaction has begun, so that the table knows of no
/// file that is too new for the list.
MigrationResult migrate_into(TableTransaction& transaction, const HiveTable& source,
                             const Migration& migration);

}  // namespace serac::hive
