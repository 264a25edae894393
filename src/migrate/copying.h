#pragma once

#include <vector>

#include "migrate/intake.h"
#include "tasks/envelope.h"

// Copying the source's rows into new files, here or in other processes.

namespace serac::hive {

std::vector<DataFile> copy_rows(const Intake& intake);

struct CheckedCopies {
  std::vector<DataFile> files;
  std::vector<MigratedPartition> partitions;
};

/// Each worker also compares its files with its share of the source, as compare_with_source().
CheckedCopies copy_rows_elsewhere(const Intake& intake, const Workers& workers, bool deep);

/// What a worker does with one of those tasks.
TaskOutput run_migration_task(const TableState& table, Unpacker& body, const std::stop_token& stop);

}  // namespace serac::hive
