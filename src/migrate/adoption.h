#pragma once

#include <vector>

#include "migrate/intake.h"

namespace serac::hive {

/// The manifest entries that put the source's own files in the table, with the metrics that its
/// modes ask for. Throws where the table is partitioned otherwise, or readers would mistake a file.
std::vector<DataFile> describe_adopted(const Intake& intake);

}  // namespace serac::hive
