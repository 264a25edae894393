#pragma once

#include <cstdint>
#include <optional>

namespace serac::following {

/// How far a follower has come.
struct Position {
  /// Nothing before the table's first.
  std::optional<int64_t> snapshot_id{};
  /// Whether the rows of that snapshot are yet to be sent.
  bool owes_existing = false;

  bool operator==(const Position&) const = default;
};

}  // namespace serac::following
