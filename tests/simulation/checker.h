#pragma once

#include "simulation/disk.h"
#include "simulation/history.h"

namespace serac::simulation {

/// Throws a Violation unless:
///  - an acknowledged operation changed the catalog once, or had nothing to change; one that failed
///    did not; and any other did so at most once;
///  - each version of the catalog, and each snapshot, is what a replay of the operations in that
///    order gives, in all tables, with the row ids kept and unique;
///  - each read saw one such version, no older than the read;
///  - each file that a version reaches was durable before the version, and is still there;
///  - no operation met an error that nothing explains, or left files behind without a fault.
/// It uses Serac's readers, and none of the code that commits.
void check_history(const History& history, Disk& disk);

}  // namespace serac::simulation
