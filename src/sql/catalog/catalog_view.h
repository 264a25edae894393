#pragma once

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/transaction/transaction.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "sql/catalog/table_entry.h"
#include "sql/warehouse.h"

namespace serac::sql {

/// The entries that one DuckDB transaction has looked up, which must last as long as it does.
///
/// A schema's name is a namespace's parts joined by dots. A table's full name is a schema too,
/// which holds its metadata tables, branches and tags.
class CatalogView : public duckdb::Transaction {
 public:
  CatalogView(duckdb::TransactionManager& owner, duckdb::ClientContext& client,
              duckdb::Catalog& catalog);
  ~CatalogView() override;

  static CatalogView& of(duckdb::ClientContext& client, duckdb::Catalog& catalog);

  /// Whether or not it exists.
  duckdb::SchemaCatalogEntry& schema(const std::string& name);
  TableEntry* find_table(const std::string& schema_name, const duckdb::EntryLookupInfo& lookup);
  /// A table or, failing that, a view.
  duckdb::CatalogEntry* find_entry(const std::string& schema_name,
                                   const duckdb::EntryLookupInfo& lookup);
  duckdb::CatalogEntry* find_view(const TableId& id);

 private:
  std::optional<Relation> find_relation(Namespace space, const std::string& name);

  duckdb::ClientContext& client_;
  duckdb::Catalog& catalog_;
  Warehouse& warehouse_;
  /// Table functions that list the catalog run on any thread.
  std::recursive_mutex mutex_;
  std::map<std::string, std::unique_ptr<duckdb::SchemaCatalogEntry>> schemas_;
  /// By schema and name as DuckDB shows them, and by version.
  std::map<std::tuple<std::string, std::string, const TableMetadata*, const Snapshot*,
                      const Schema*, bool>,
           std::unique_ptr<TableEntry>>
      tables_;
  std::map<TableId, std::unique_ptr<duckdb::CatalogEntry>> views_;
};

[[noreturn]] void refuse_change();

}  // namespace serac::sql
