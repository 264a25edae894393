#include "sql/catalog/warehouse_catalog.h"

#include <algorithm>
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/database_manager.hpp>
#include <duckdb/storage/database_size.hpp>
#include <duckdb/storage/storage_extension.hpp>
#include <duckdb/transaction/transaction_manager.hpp>

#include "base/error.h"
#include "base/text.h"
#include "sql/catalog/catalog_view.h"
#include "sql/errors.h"
#include "sql/insert/insert.h"
#include "sql/names.h"

namespace serac::sql {
namespace {

using duckdb::CatalogTransaction;
using duckdb::CatalogType;
using duckdb::ClientContext;
using duckdb::PhysicalOperator;
using duckdb::PhysicalPlanGenerator;

struct WarehouseInfo : duckdb::StorageExtensionInfo {
  std::shared_ptr<Warehouse> warehouse;
};

class WarehouseCatalog : public duckdb::Catalog {
 public:
  explicit WarehouseCatalog(duckdb::AttachedDatabase& database) : Catalog(database) {}

  using Catalog::Initialize;
  void Initialize(bool) override {}
  std::string GetCatalogType() override { return "iceberg"; }
  bool InMemory() override { return false; }
  std::string GetDBPath() override { return {}; }
  bool SupportsTimeTravel() const override { return true; }
  duckdb::DatabaseSize GetDatabaseSize(ClientContext&) override { return {}; }

  duckdb::CatalogLookupBehavior CatalogTypeLookupRule(CatalogType type) const override {
    return type == CatalogType::TABLE_ENTRY || type == CatalogType::SCHEMA_ENTRY
               ? duckdb::CatalogLookupBehavior::STANDARD
               : duckdb::CatalogLookupBehavior::NEVER_LOOKUP;
  }

  duckdb::optional_ptr<duckdb::SchemaCatalogEntry> LookupSchema(
      CatalogTransaction transaction, const duckdb::EntryLookupInfo& lookup,
      duckdb::OnEntryNotFound if_not_found) override {
    ClientContext& context = transaction.GetContext();
    CatalogView& view = CatalogView::of(context, *this);
    const std::string& name = lookup.GetEntryName();
    // DuckDB relies on the default schema being there.
    if (name.empty() || name == DEFAULT_SCHEMA) return view.schema(DEFAULT_SCHEMA);
    return called_by_duckdb([&]() -> duckdb::SchemaCatalogEntry* {
      const auto space = resolve_namespace(*warehouse_of(context).catalog, split(name, '.'));
      if (space) return &view.schema(join(*space, "."));
      if (if_not_found == duckdb::OnEntryNotFound::RETURN_NULL) return nullptr;
      fail(ErrorKind::NotFound, "namespace {} does not exist", name);
    });
  }

  void ScanSchemas(ClientContext& context,
                   std::function<void(duckdb::SchemaCatalogEntry&)> visit) override {
    const std::vector<Namespace> spaces =
        called_by_duckdb([&] { return namespaces_under(*warehouse_of(context).catalog, {}); });
    for (const Namespace& space : spaces) {
      visit(CatalogView::of(context, *this).schema(join(space, ".")));
    }
  }

  PhysicalOperator& PlanInsert(ClientContext& context, PhysicalPlanGenerator& planner,
                               duckdb::LogicalInsert& insert,
                               duckdb::optional_ptr<PhysicalOperator> rows) override {
    return plan_insert(context, planner, insert, *rows);
  }
  PhysicalOperator& PlanCreateTableAs(ClientContext&, PhysicalPlanGenerator&,
                                      duckdb::LogicalCreateTable&, PhysicalOperator&) override {
    refuse_change();
  }
  using Catalog::PlanDelete;
  PhysicalOperator& PlanDelete(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalDelete&,
                               PhysicalOperator&) override {
    refuse_change();
  }
  using Catalog::PlanUpdate;
  PhysicalOperator& PlanUpdate(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalUpdate&,
                               PhysicalOperator&) override {
    refuse_change();
  }
  duckdb::unique_ptr<duckdb::LogicalOperator> BindCreateIndex(
      duckdb::Binder&, duckdb::CreateStatement&, duckdb::TableCatalogEntry&,
      duckdb::unique_ptr<duckdb::LogicalOperator>) override {
    refuse_change();
  }
  duckdb::optional_ptr<duckdb::CatalogEntry> CreateSchema(CatalogTransaction,
                                                          duckdb::CreateSchemaInfo&) override {
    refuse_change();
  }

 private:
  void DropSchema(ClientContext&, duckdb::DropInfo&) override { refuse_change(); }

  /// Goes straight to the table, so that a query costs one look-up in the catalog.
  duckdb::CatalogEntryLookup TryLookupEntryInternal(
      CatalogTransaction transaction, const std::string& schema,
      const duckdb::EntryLookupInfo& lookup) override {
    const std::string& schema_name = schema.empty() ? GetDefaultSchema() : schema;
    if (lookup.GetCatalogType() == CatalogType::TABLE_ENTRY) {
      CatalogView& view = CatalogView::of(transaction.GetContext(), *this);
      if (duckdb::CatalogEntry* entry = view.find_entry(schema_name, lookup)) {
        return {entry->ParentSchema(), entry, {}};
      }
    }
    const auto schema_lookup = duckdb::EntryLookupInfo::SchemaLookup(lookup, schema_name);
    return {LookupSchema(transaction, schema_lookup, duckdb::OnEntryNotFound::RETURN_NULL),
            nullptr,
            {}};
  }
};

/// Only keeps entries alive: the engine commits the warehouse's changes.
class ViewManager : public duckdb::TransactionManager {
 public:
  using TransactionManager::TransactionManager;

  duckdb::Transaction& StartTransaction(ClientContext& context) override {
    auto view = std::make_unique<CatalogView>(*this, context, db.GetCatalog());
    const std::lock_guard lock(mutex_);
    return *views_.emplace_back(std::move(view));
  }
  duckdb::ErrorData CommitTransaction(ClientContext&, duckdb::Transaction& transaction) override {
    RollbackTransaction(transaction);
    return {};
  }
  void RollbackTransaction(duckdb::Transaction& transaction) override {
    const std::lock_guard lock(mutex_);
    std::erase_if(views_, [&](const auto& view) { return view.get() == &transaction; });
  }
  void Checkpoint(ClientContext&, bool) override {}

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<CatalogView>> views_;
};

}  // namespace

void register_warehouse(duckdb::DBConfig& config, std::shared_ptr<Warehouse> warehouse) {
  using Info = duckdb::optional_ptr<duckdb::StorageExtensionInfo>;
  auto info = duckdb::make_shared_ptr<WarehouseInfo>();
  info->warehouse = std::move(warehouse);
  auto extension = duckdb::make_shared_ptr<duckdb::StorageExtension>();
  extension->storage_info = std::move(info);
  extension->attach = [](Info, ClientContext&, duckdb::AttachedDatabase& database,
                         const std::string&, duckdb::AttachInfo&,
                         duckdb::AttachOptions& options) -> duckdb::unique_ptr<duckdb::Catalog> {
    if (!options.is_main_database) refuse_change();
    return duckdb::make_uniq<WarehouseCatalog>(database);
  };
  extension->create_transaction_manager =
      [](Info, duckdb::AttachedDatabase& database,
         duckdb::Catalog&) -> duckdb::unique_ptr<duckdb::TransactionManager> {
    return duckdb::make_uniq<ViewManager>(database);
  };
  duckdb::StorageExtension::Register(config, kDatabaseName, std::move(extension));
  config.options.database_type = kDatabaseName;
}

Warehouse& warehouse_of(ClientContext& context) {
  auto extension =
      duckdb::StorageExtension::Find(duckdb::DBConfig::GetConfig(context), kDatabaseName);
  return *static_cast<WarehouseInfo&>(*extension->storage_info).warehouse;
}

std::optional<Namespace> current_namespace(ClientContext& context) {
  const auto& current = duckdb::ClientData::Get(context).catalog_search_path->GetDefault();
  if (!current.catalog.empty() && !equals_ignoring_case(current.catalog, kDatabaseName)) {
    return std::nullopt;
  }
  return split(current.schema, '.');
}

void use_namespace(ClientContext& context, const Namespace& space) {
  duckdb::ClientData::Get(context).catalog_search_path->Set(
      duckdb::CatalogSearchEntry(kDatabaseName, join(space, ".")),
      duckdb::CatalogSetPathType::SET_DIRECTLY);
}

bool is_database(ClientContext& context, const std::string& name) {
  return equals_ignoring_case(name, TEMP_CATALOG) || equals_ignoring_case(name, SYSTEM_CATALOG) ||
         duckdb::DatabaseManager::Get(context).GetDatabase(name) != nullptr;
}

std::vector<std::string> temporary_tables(ClientContext& context) {
  std::vector<std::string> names;
  context.RunFunctionInTransaction([&] {
    duckdb::Catalog::GetSchema(context, TEMP_CATALOG, DEFAULT_SCHEMA)
        .Scan(context, CatalogType::TABLE_ENTRY, [&](duckdb::CatalogEntry& entry) {
          if (!entry.internal) names.push_back(entry.name);
        });
  });
  std::ranges::sort(names);
  return names;
}

}  // namespace serac::sql
