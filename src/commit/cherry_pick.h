#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "commit/change.h"

namespace serac {

/// Moves main to the snapshot if its parent is current. Otherwise it repeats the snapshot, which
/// must be an append or a dynamic overwrite, on main. Neither is done twice. Each build sets
/// `result`, if given, to the snapshot that it makes current.
std::unique_ptr<Change> cherry_pick(const TableState& table, int64_t snapshot_id,
                                    std::shared_ptr<int64_t> result = nullptr);

/// The id of the one snapshot that was staged under this name.
int64_t staged_snapshot(const TableState& table, std::string_view wap_id);

}  // namespace serac
