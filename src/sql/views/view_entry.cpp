#include "sql/views/view_entry.h"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>

#include "base/properties.h"
#include "sql/errors.h"
#include "sql/types.h"
#include "sql/views/view_query.h"

namespace serac::sql {
namespace {

class ViewEntry final : public duckdb::ViewCatalogEntry {
 public:
  ViewEntry(duckdb::SchemaCatalogEntry& parent, duckdb::CreateViewInfo& info,
            CatalogBackend& backend, ViewState view)
      : ViewCatalogEntry(parent.catalog, parent, info), backend_(backend), view_(std::move(view)) {}

  const duckdb::SelectStatement& GetQuery() override {
    if (!query) query = called_by_duckdb([&] { return query_of_view(backend_, view_); });
    return *query;
  }

  std::string ToSQL() const override {
    const ViewVersion& version = view_.metadata->version();
    return version.sql.empty() ? "" : chosen_sql(version).text;
  }

 private:
  CatalogBackend& backend_;
  ViewState view_;
};

}  // namespace

std::unique_ptr<duckdb::CatalogEntry> make_view_entry(duckdb::SchemaCatalogEntry& schema,
                                                      CatalogBackend& catalog, ViewState view) {
  duckdb::CreateViewInfo info(schema, view.id.name);
  const std::vector<Field>& fields = view.metadata->schema().fields;
  info.names = duckdb_names(fields);
  for (const Field& field : fields) info.types.push_back(to_duckdb(field.type));
  if (const auto comment = find_property(view.metadata->properties, "comment")) {
    info.comment = std::string(*comment);
  }
  return std::make_unique<ViewEntry>(schema, info, catalog, std::move(view));
}

}  // namespace serac::sql
