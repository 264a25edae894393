#pragma once

#include <memory>

#include "catalog/catalog_backend.h"

namespace duckdb {
class CatalogEntry;
class SchemaCatalogEntry;
}  // namespace duckdb

namespace serac::sql {

/// A view as DuckDB's catalog shows it. Its query is parsed only when it is used.
std::unique_ptr<duckdb::CatalogEntry> make_view_entry(duckdb::SchemaCatalogEntry& schema,
                                                      CatalogBackend& catalog, ViewState view);

}  // namespace serac::sql
