#pragma once

#include <string>
#include <vector>

#include "serac/table.h"

namespace serac::cli {

/// Draws the snapshots, newest first, with a lane for each line of descent. Long runs that no ref
/// or fork interrupts are folded.
std::vector<std::string> draw_snapshots(const std::vector<SnapshotInfo>& snapshots,
                                        const std::vector<Ref>& refs);

}  // namespace serac::cli
