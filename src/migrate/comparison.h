#pragma once

#include <vector>

#include <span>
#include "manifest/manifest.h"
#include "migrate/intake.h"
#include "serac/migration.h"

namespace serac::hive {

/// Throws unless, in each of the source's partitions, the entries add as many rows to `staged` as
/// the source's files hold when they are opened anew; if `deep`, rows with the same checksum. It
/// reads the entries' files, unless they are adopted and their counts tell all.
std::vector<MigratedPartition> compare_with_source(const Intake& intake, const TableState& staged,
                                                   std::span<const ManifestEntry> entries,
                                                   bool adopts, bool deep);

}  // namespace serac::hive
