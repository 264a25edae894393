#pragma once

#include <functional>
#include <string_view>

#include "changelog/row_spool.h"

// Matching deletes with inserts, by their exact bytes and under the memory budget.

namespace serac {

using TakeRow = std::function<void(const ChangedRow&)>;

/// Passes on the rows that are left once each delete has cancelled an insert of the same row, or
/// the reverse: first within a snapshot, and then the latest before it. The rows were added by
/// rising ordinal, as alike InAll.
void drop_undone_changes(SpoolSpace& space, RowBuckets& rows, const TakeRow& take);

struct PairedRows {
  TakeRow single;
  std::function<void(const ChangedRow& before, const ChangedRow& after)> pair;
  /// Must throw. For a key that is both deleted and inserted, and one of the two more than once.
  std::function<void(const ChangedRow&)> ambiguous;
};

/// The rows were added as alike InKey.
void pair_by_key(SpoolSpace& space, RowBuckets& rows, const PairedRows& take);

}  // namespace serac
