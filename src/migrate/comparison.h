#pragma once

#include <vector>

#include "migrate/intake.h"
#include "serac/migration.h"

namespace serac::hive {

/// Throws unless, in each of the source's partitions, `snapshot` of `staged` added as many rows as
/// the files hold when they are opened anew; if `deep`, rows with the same checksum. The table's
/// side comes from the manifests as they were written and, unless those of adopted files tell all,
/// from reading the files that they name. The snapshot is null if there were no rows.
std::vector<MigratedPartition> compare_with_source(const Intake& intake, const TableState& staged,
                                                   const SnapshotPtr& snapshot, bool adopts,
                                                   bool deep);

}  // namespace serac::hive
