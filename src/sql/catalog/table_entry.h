#pragma once

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/common/table_column.hpp>
#include <memory>

#include "sql/scan/scan_data.h"

namespace serac::sql {

/// A relation as DuckDB's catalog shows it.
class TableEntry : public duckdb::TableCatalogEntry {
 public:
  static std::unique_ptr<TableEntry> make(duckdb::SchemaCatalogEntry& schema, std::string name,
                                          Relation relation);
  TableEntry(duckdb::SchemaCatalogEntry& parent, duckdb::CreateTableInfo& info, Relation relation);

  const Relation& relation() const { return relation_; }

  duckdb::TableFunction GetScanFunction(duckdb::ClientContext& context,
                                        duckdb::unique_ptr<duckdb::FunctionData>& data) override;
  duckdb::unique_ptr<duckdb::BaseStatistics> GetStatistics(duckdb::ClientContext&,
                                                           duckdb::column_t) override;
  duckdb::TableStorageInfo GetStorageInfo(duckdb::ClientContext&) override;
  duckdb::virtual_column_map_t GetVirtualColumns() const override;
  /// DuckDB's binder never changes these tables: see modify/change_statement.h.
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override { return {}; }

 private:
  Relation relation_;
};

/// What DEFAULT stands for: the write default, or NULL.
duckdb::Value default_value(const Field& field);

}  // namespace serac::sql
