#include "sql/catalog/catalog_view.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/similar_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>
#include <format>

#include "base/error.h"
#include "base/text.h"
#include "sql/catalog/table_parts.h"
#include "sql/catalog/warehouse_catalog.h"
#include "sql/errors.h"
#include "sql/names.h"
#include "sql/views/view_entry.h"

namespace serac::sql {
namespace {

using duckdb::CatalogTransaction;
using duckdb::CatalogType;
using duckdb::ClientContext;
using Entry = duckdb::optional_ptr<duckdb::CatalogEntry>;
using Visit = std::function<void(duckdb::CatalogEntry&)>;

/// Iceberg's own statements never reach DuckDB, so every change that arrives here is refused.
class SchemaEntry : public duckdb::SchemaCatalogEntry {
 public:
  using SchemaCatalogEntry::SchemaCatalogEntry;

  Entry LookupEntry(CatalogTransaction transaction,
                    const duckdb::EntryLookupInfo& lookup) override {
    if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY) return nullptr;
    return CatalogView::of(transaction.GetContext(), catalog).find_entry(name, lookup);
  }

  void Scan(ClientContext& context, CatalogType type, const Visit& visit) override {
    if (type == CatalogType::VIEW_ENTRY) return scan_views(context, visit);
    for (const TableId& id : tables(context, type)) {
      const duckdb::EntryLookupInfo lookup(type, id.name);
      if (TableEntry* table = CatalogView::of(context, catalog).find_table(name, lookup)) {
        visit(*table);
      }
    }
  }
  void Scan(CatalogType, const Visit&) override { refuse_change(); }

  /// Compares names without loading the tables.
  duckdb::SimilarCatalogEntry GetSimilarEntry(CatalogTransaction transaction,
                                              const duckdb::EntryLookupInfo& lookup) override {
    duckdb::SimilarCatalogEntry best;
    for (const TableId& id : tables(transaction.GetContext(), lookup.GetCatalogType())) {
      const double score = duckdb::StringUtil::SimilarityRating(id.name, lookup.GetEntryName());
      if (score > best.score) best = {id.name, score};
    }
    return best;
  }

  Entry CreateTable(CatalogTransaction, duckdb::BoundCreateTableInfo&) override { refuse_change(); }
  void DropEntry(ClientContext&, duckdb::DropInfo&) override { refuse_change(); }
  void Alter(CatalogTransaction, duckdb::AlterInfo&) override { refuse_change(); }
  Entry CreateIndex(CatalogTransaction, duckdb::CreateIndexInfo&,
                    duckdb::TableCatalogEntry&) override {
    refuse_change();
  }
  Entry CreateView(CatalogTransaction, duckdb::CreateViewInfo&) override { refuse_change(); }
  Entry CreateFunction(CatalogTransaction, duckdb::CreateFunctionInfo&) override {
    refuse_to_keep("MACRO");
  }
  Entry CreateSequence(CatalogTransaction, duckdb::CreateSequenceInfo&) override {
    refuse_to_keep("SEQUENCE");
  }
  Entry CreateType(CatalogTransaction, duckdb::CreateTypeInfo&) override { refuse_to_keep("TYPE"); }
  Entry CreateTableFunction(CatalogTransaction, duckdb::CreateTableFunctionInfo&) override {
    refuse_change();
  }
  Entry CreateCopyFunction(CatalogTransaction, duckdb::CreateCopyFunctionInfo&) override {
    refuse_change();
  }
  Entry CreatePragmaFunction(CatalogTransaction, duckdb::CreatePragmaFunctionInfo&) override {
    refuse_change();
  }
  Entry CreateCollation(CatalogTransaction, duckdb::CreateCollationInfo&) override {
    refuse_change();
  }

 private:
  [[noreturn]] static void refuse_to_keep(std::string_view kind) {
    throw_into_duckdb(
        Error(ErrorKind::Unsupported,
              std::format("the warehouse cannot keep a {} yet: CREATE TEMP {} makes one that lasts "
                          "for this session",
                          to_lower(kind), kind)));
  }

  void scan_views(ClientContext& context, const Visit& visit) {
    const std::vector<TableId> ids = called_by_duckdb([&] {
      CatalogBackend& backend = *warehouse_of(context).catalog;
      const auto space = resolve_namespace(backend, split(name, '.'));
      return space ? backend.list_views(*space) : std::vector<TableId>();
    });
    for (const TableId& id : ids) {
      if (auto* view = CatalogView::of(context, catalog).find_view(id)) visit(*view);
    }
  }

  std::vector<TableId> tables(ClientContext& context, CatalogType type) const {
    if (type != CatalogType::TABLE_ENTRY) return {};
    return called_by_duckdb([&] {
      Warehouse& warehouse = warehouse_of(context);
      const auto space = resolve_namespace(*warehouse.catalog, split(name, '.'));
      return space ? warehouse.tables.list(*space) : std::vector<TableId>();
    });
  }
};

}  // namespace

CatalogView::CatalogView(duckdb::TransactionManager& owner, ClientContext& client,
                         duckdb::Catalog& catalog)
    : Transaction(owner, client),
      client_(client),
      catalog_(catalog),
      warehouse_(warehouse_of(client)) {}

CatalogView::~CatalogView() = default;

CatalogView& CatalogView::of(ClientContext& client, duckdb::Catalog& catalog) {
  return Transaction::Get(client, catalog).Cast<CatalogView>();
}

duckdb::SchemaCatalogEntry& CatalogView::schema(const std::string& name) {
  const std::lock_guard lock(mutex_);
  auto& entry = schemas_[name];
  if (!entry) {
    duckdb::CreateSchemaInfo info;
    info.schema = name;
    entry = std::make_unique<SchemaEntry>(catalog_, info);
  }
  return *entry;
}

std::optional<Relation> CatalogView::find_relation(Namespace space, const std::string& name) {
  SessionTables& tables = warehouse_.tables;
  if (const std::optional<TableState> table = tables.find({space, name})) {
    const TableMetadata& metadata = *table->metadata;
    return Relation{*table,
                    version_by_ref(metadata, branch_to_read(metadata, warehouse_.settings))};
  }
  const size_t dollar = name.rfind('$');
  if (dollar != std::string::npos && is_metadata_table(name.substr(dollar + 1))) {
    if (const std::optional<TableState> table = tables.find({space, name.substr(0, dollar)})) {
      return part_of(*table, name.substr(dollar + 1));
    }
  }
  if (!names_part(name)) return std::nullopt;
  const std::string owner = std::move(space.back());
  space.pop_back();
  if (space.empty()) space = current_namespace(client_).value_or(Namespace());
  const std::optional<TableState> table = tables.find({space, owner});
  return table ? std::optional(part_of(*table, name)) : std::nullopt;
}

TableEntry* CatalogView::find_table(const std::string& schema_name,
                                    const duckdb::EntryLookupInfo& lookup) {
  const std::lock_guard lock(mutex_);
  return called_by_duckdb([&]() -> TableEntry* {
    const bool is_staged = schema_name == kStagedSchema && warehouse_.staged;
    std::optional<Relation> relation;
    if (is_staged) {
      const TableState& table = warehouse_.staged->table();
      relation = Relation{table, current_version(*table.metadata)};
    } else {
      relation = find_relation(split(schema_name, '.'), lookup.GetEntryName());
    }
    if (!relation) return nullptr;
    const TableMetadata& metadata = *relation->table.metadata;
    const bool names_version = relation->branch || relation->is_past;
    if (const auto at = lookup.GetAtClause()) {
      if (names_version) {
        fail(ErrorKind::Invalid, "{} names a version of {} already, so it takes no AS OF",
             lookup.GetEntryName(), relation->name());
      }
      relation->version = version_at(client_, metadata, at->Unit(), at->GetValue());
      relation->is_past = true;
    }

    const TableId& id = relation->table.id;
    const bool has_own_name = !is_staged && !relation->is_metadata() && !names_version;
    const std::string parent = has_own_name ? join(id.space, ".") : schema_name;
    const std::string name = has_own_name ? id.name : lookup.GetEntryName();
    auto& entry = tables_[{parent, name, &metadata, relation->version.snapshot.get(),
                           relation->version.schema, relation->is_past}];
    if (!entry) entry = TableEntry::make(schema(parent), name, *relation);
    return entry.get();
  });
}

duckdb::CatalogEntry* CatalogView::find_entry(const std::string& schema_name,
                                              const duckdb::EntryLookupInfo& lookup) {
  if (TableEntry* table = find_table(schema_name, lookup)) return table;
  duckdb::CatalogEntry* view = find_view({split(schema_name, '.'), lookup.GetEntryName()});
  if (view != nullptr && lookup.GetAtClause()) {
    throw_into_duckdb(Error(ErrorKind::Invalid, view->name + " is a view, so it takes no AS OF"));
  }
  return view;
}

duckdb::CatalogEntry* CatalogView::find_view(const TableId& id) {
  const std::lock_guard lock(mutex_);
  return called_by_duckdb([&]() -> duckdb::CatalogEntry* {
    CatalogBackend& backend = *warehouse_.catalog;
    const std::optional<TableId> found = resolve_view_id(backend, id);
    if (!found) return nullptr;
    auto& entry = views_[*found];
    if (const std::optional<ViewState> view = entry ? std::nullopt : backend.find_view(*found)) {
      entry = make_view_entry(schema(join(found->space, ".")), backend, *view);
    }
    return entry.get();
  });
}

void refuse_change() {
  throw_into_duckdb(
      Error(ErrorKind::Unsupported, "this statement is not supported on an Iceberg warehouse"));
}

}  // namespace serac::sql
