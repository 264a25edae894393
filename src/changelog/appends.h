#pragma once

#include <span>

#include "scan/scan_plan.h"

namespace serac {

/// The source, with tasks for only the files that the appends among `snapshots` added. As in Java,
/// other operations are passed over, and later deletes do not apply.
ScanSource only_appends(ScanSource source, std::span<const SnapshotPtr> snapshots);

}  // namespace serac
