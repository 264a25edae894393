#pragma once

#include <cstdint>
#include <duckdb/parser/query_node/select_node.hpp>
#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "sql/materialized/inputs.h"

namespace serac::sql {

/// Or else why a refresh cannot be incremental.
template <typename Value>
using IfIncremental = std::expected<Value, std::string>;

/// A query that filters and projects the rows of one table, and then may group them.
struct SingleTableQuery {
  /// With its views written out, and without ORDER BY.
  duckdb::unique_ptr<duckdb::SelectNode> select;
  /// If it groups: the place in the select list of each thing that it groups by.
  std::optional<std::vector<size_t>> key_places;
};

IfIncremental<SingleTableQuery> as_single_table(Engine& engine, const duckdb::QueryNode& query,
                                                const Inputs& inputs);

/// What a source has gained and lost since a snapshot, less what later changes undid.
struct SourceChanges {
  Source source;
  /// Nothing for the empty table.
  std::optional<int64_t> after;
  bool only_appends = false;

  /// The source's snapshot must be another than `after`.
  static IfIncremental<SourceChanges> since(const Source& source, std::optional<int64_t> after);

  /// The rows that such a query gives for the gained rows, with the `sign` 1, and for the lost
  /// ones, with -1.
  Node signed_rows(const duckdb::QueryNode& query, const Names& columns) const;
  /// Likewise for the gained rows alone, and without a sign.
  Node gained_rows(const duckdb::QueryNode& query) const;
};

}  // namespace serac::sql
