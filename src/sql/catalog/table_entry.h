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
  /// Only DELETE, UPDATE and MERGE ask, so this is where they are refused.
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override;

 private:
  Relation relation_;
};

[[noreturn]] void refuse_row_changes();

}  // namespace serac::sql
