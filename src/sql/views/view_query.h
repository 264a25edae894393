#pragma once

#include <duckdb/parser/parser_options.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <vector>

#include "catalog/catalog_backend.h"
#include "spec/view_metadata.h"

namespace serac::sql {

inline constexpr const char* kViewDialect = "duckdb";
/// The names that the query gave its columns, with commas between them, as Spark stores them.
inline constexpr const char* kQueryColumnsProperty = "spark.query-column-names";

using Query = duckdb::unique_ptr<duckdb::SelectStatement>;

/// The query in Serac's dialect if there is one, or else Spark's, or else the first.
const ViewSql& chosen_sql(const ViewVersion& version);

/// Parses a version's query, and gives every table in it its full name in the warehouse, so that
/// neither USE nor a temporary table changes what it means. A plain view records no settings, and
/// so takes the default options.
Query parse_view_query(CatalogBackend& catalog, const TableId& id, const ViewVersion& version,
                       const duckdb::ParserOptions& options = {});

/// The names that such a query reads from, which may be of tables, views or nothing.
std::vector<TableId> names_read_by(duckdb::SelectStatement& query);

/// A query with exactly the view's columns, whatever has been added to its tables since. Throws if
/// it is in another dialect, in which it might mean something else.
Query query_of_view(CatalogBackend& catalog, const ViewState& view);

}  // namespace serac::sql
