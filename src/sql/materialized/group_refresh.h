#pragma once

#include <cstdint>
#include <optional>

#include "sql/materialized/grouping.h"
#include "sql/materialized/result_edit.h"

namespace serac::sql {

struct GroupRefresh {
  /// Of every group, if those from before were given.
  std::optional<HeldRows> tallies;
  /// The groups whose tallies had to be taken from the source again.
  int64_t rescanned = 0;
};

/// Adds the tallies of the changes to those of their groups. These are the kept `tallies` of every
/// group or, without them, as much as the result's columns tell.
GroupRefresh refresh_groups(Engine& engine, const Grouping& grouping, const SourceChanges& changes,
                            const std::optional<HeldRows>& tallies, ResultEdit& edit);

}  // namespace serac::sql
