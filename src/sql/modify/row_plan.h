#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "modify/row_changes.h"

namespace serac::sql {

/// What DELETE, UPDATE or MERGE does with the rows of its query. Numbers are places in a list of
/// expressions over those rows. DELETE and UPDATE have one clause, in one case with no condition.
struct RowPlan {
  /// The target row's _file and _pos, which are NULL where only the source has a row.
  static constexpr size_t kFile = 0;
  static constexpr size_t kPosition = 1;

  enum class Action : uint8_t { Insert, Update, Delete, Nothing, Fail };
  enum class Sides : uint8_t { Both, SourceOnly, TargetOnly };

  struct Clause {
    Action action;
    std::optional<size_t> condition{};
    /// One for each of RowChanges::written_fields(), or the message of a failure.
    std::vector<size_t> values{};
  };

  /// Each row that meets the condition goes to the first clause that takes it.
  struct Case {
    Sides sides = Sides::Both;
    std::optional<size_t> condition{};
    /// Whether a target row that comes twice is an error.
    bool refuses_repeats = false;
    std::vector<Clause> clauses{};
  };

  RowCommand command;
  std::vector<Case> cases{};
};

}  // namespace serac::sql
