#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/materialized/single_table.h"

namespace serac::sql {

/// A query of sums, counts and averages, split in two: one that tallies the rows of each group,
/// and one that makes the result's rows from tallies. Tallies of different rows can be added.
struct Grouping {
  /// An expression that is counted and may be summed, or the rows themselves.
  struct Measure {
    /// The names of its tallies. A sum of no values is 0, and without a sum its name is empty.
    std::string count;
    std::string sum{};
    /// Whether its sum is rounded, so that subtracting a value would not undo adding it.
    bool is_floating = false;
    /// Whether the result needs the count itself, and not only whether it is 0.
    bool needs_count = false;
    /// The result's columns that hold just these, if any.
    std::optional<size_t> count_place{};
    std::optional<size_t> sum_place{};
  };

  /// Of the result's columns. Empty for a query without GROUP BY, whose one key is a constant.
  std::vector<size_t> key_places;
  Names keys;
  /// The first counts the group's rows.
  std::vector<Measure> measures;
  bool has_having = false;
  /// The keys, and then each measure's count and sum.
  Names names;
  Types types;
  Node tally_query;
  /// Reads `tallies`.
  Node result_query;

  static IfIncremental<Grouping> of(Engine& engine, const SingleTableQuery& query);

  Node result_of(Node tallies) const;
};

}  // namespace serac::sql
