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

/// Data files, and the files that hold their live rows.
struct RewrittenGroup {
  std::vector<ScanTask> originals;
  std::vector<DataFile> copies;
  /// Whether the rows follow one another in the copies as they do in the originals.
  bool keeps_order = false;
};

/// Finds the copies of some rows, and adds their positions to `found`. Each task is one of the
/// originals, with an `only` that picks rows which no position delete of its own hits.
///
/// A rewrite does not track where each row goes. Where it keeps their order, counting tells.
/// Otherwise a copy is known by its values and lineage: rows that agree in all of these are
/// interchangeable. That throws ErrorKind::Conflict if the rows do not fit in memory, or one has no
/// copy that is not in `found` already.
void find_copies(const ScanSource& source, const RewrittenGroup& group, std::vector<ScanTask> rows,
                 FilePositions& found);

}  // namespace serac
