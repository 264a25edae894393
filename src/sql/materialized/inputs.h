#pragma once

#include <string>
#include <vector>

#include "sql/materialized/queries.h"
#include "sql/scan/scan_data.h"

namespace serac::sql {

/// One mention of a table in a query.
struct Source {
  Relation relation;
  /// Of the top-level columns that the query uses, in the order of their first use.
  std::vector<size_t> column_places;

  /// Changes when one of those columns does, in its name, type or field ids.
  std::string column_digest() const;
};

/// All that a query's rows depend on, as the session sees it now.
struct Inputs {
  Columns columns;
  std::vector<Source> sources;
  /// The digests of the queries of the views that it reads, at any depth, by name.
  Properties views;
  /// Something whose changes no snapshot shows, if there is any: "now()".
  std::string untracked;
};

Inputs inputs_of(Engine& engine, const duckdb::QueryNode& query);

/// Its own and those within it, each after a space.
void append_field_ids(std::string& text, const Field& field);
std::string digest_of(const std::string& text);

}  // namespace serac::sql
