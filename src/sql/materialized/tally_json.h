#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sql/materialized/grouping.h"

// Tallies as they are kept between refreshes: an array of texts for each group.

namespace serac::sql {

/// Empty if it would be longer than `max_bytes`, or would not give the same values back.
std::string tallies_to_json(const HeldRows& tallies, int64_t max_bytes);
/// Nothing unless it is such JSON, for this grouping.
std::optional<HeldRows> tallies_from_json(Engine& engine, const Grouping& grouping,
                                          const std::string& json);

}  // namespace serac::sql
