#pragma once

#include <cstdint>
#include <vector>

#include "catalog/table_state.h"
#include "follow/position.h"

namespace serac::following {

/// A snapshot to send, and where its rows are to be found.
struct Step {
  enum class Rows : uint8_t { None, All, Appended, Changed };

  SnapshotPtr snapshot;
  Rows rows = Rows::None;
};

/// What leads from a position to the current snapshot, oldest first. Where no unbroken history
/// does, it throws and says how to go on. Reads no files.
std::vector<Step> backlog_of(const TableState& table, const Position& position, bool with_deletes);

}  // namespace serac::following
