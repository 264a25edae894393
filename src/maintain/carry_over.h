#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "manifest/deletion_vector.h"
#include "scan/scan_plan.h"

namespace serac {

/// Positions by data file.
using FilePositions = std::map<std::string, std::shared_ptr<PositionSet>, std::less<>>;

/// Finds the copies of some rows, and adds their positions to `found`. The rows are those of
/// `originals`, whose `only` picks them, and `copies` are the files that a rewrite made of them.
///
/// A copy is known by its values and lineage, so a rewrite need not track where each row goes. Rows
/// that agree in all of these are interchangeable. Throws ErrorKind::Conflict if the rows do not
/// fit in memory, or one has no copy that is not in `found` already.
void find_copies(const ScanSource& source, std::vector<ScanTask> originals,
                 std::span<const DataFile> copies, FilePositions& found);

}  // namespace serac
