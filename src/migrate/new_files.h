#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "commit/change.h"
#include "migrate/ledger.h"

namespace serac::hive {

/// A key in the summary of each snapshot that a run makes.
inline constexpr std::string_view kMigrationMark = "serac.migration.source";

struct NewFiles {
  std::vector<SourceFile> files{};
  int64_t taken_before = 0;
  /// Up to date but for `files`.
  Ledger ledger{};
};

/// The chosen files that the table has not taken yet. Its metadata is null if it does not exist.
/// Throws where files that it has taken have changed, or seem to have been replaced.
NewFiles find_new_files(const TableState& table, const HiveTable& source, const FileChoice& choice,
                        std::vector<std::string>& notices);

/// Sets properties that were worked out on `table`. It conflicts with another migration, with a
/// change of columns, and with any writer that adds one of the `adopted` files.
std::unique_ptr<Change> record_migration(const TableState& table, Properties properties,
                                         std::span<const DataFile> adopted);

}  // namespace serac::hive
