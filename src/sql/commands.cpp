#include "sql/commands.h"

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "commit/ingest_state.h"
#include "commit/multi_table_transaction.h"
#include "commit/purge.h"
#include "sql/alter_table.h"
#include "sql/call/call.h"
#include "sql/catalog/warehouse_catalog.h"
#include "sql/errors.h"
#include "sql/lookup.h"
#include "sql/materialized/statements.h"
#include "sql/modify/destination.h"
#include "sql/names.h"
#include "sql/show.h"
#include "sql/syntax/dialect.h"
#include "sql/types.h"
#include "sql/views/view_commands.h"

namespace serac::sql {
namespace {

std::string in_duckdb_dialect(Engine& engine, const StatementText& statement) {
  return to_duckdb_dialect(statement,
                           [&](const Name& name) { return Lookup(engine).duckdb_name(name); });
}

/// The statements that change the warehouse. Each returns what it did.
class Changes {
 public:
  explicit Changes(Engine& engine)
      : engine_(engine), catalog_(*engine.catalog()), lookup_(engine) {}

  std::string operator()(const CreateNamespace& create) const {
    engine_.check_outside_transaction();
    Namespace space = lookup_.namespace_path(create.name);
    const auto exists = [&] {
      const std::string name = dotted_name(space);
      if (!create.if_not_exists)
        fail(ErrorKind::AlreadyExists, "namespace {} already exists", name);
      return std::format("Namespace {} already exists", name);
    };
    if (resolve_namespace(catalog_, space)) return exists();
    if (auto parent = resolve_namespace(catalog_, {space.begin(), space.end() - 1})) {
      std::ranges::move(*parent, space.begin());
    }
    try {
      catalog_.create_namespace(space, create.properties);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::AlreadyExists) throw;
      return exists();
    }
    return "Created namespace " + dotted_name(space);
  }

  std::string operator()(const AlterNamespace& alter) const {
    engine_.check_outside_transaction();
    const Namespace space = lookup_.load_namespace(alter.name);
    catalog_.update_namespace(space, alter.set, alter.unset);
    return "Altered namespace " + dotted_name(space);
  }

  std::string operator()(const DropNamespace& drop) const {
    engine_.check_outside_transaction();
    if (drop.if_exists && !lookup_.find_namespace(drop.name)) {
      return std::format("There is no namespace {}", dotted_name(drop.name));
    }
    const Namespace space = lookup_.load_namespace(drop.name);
    if (drop.cascade &&
        (!catalog_.list_tables(space).empty() || !catalog_.list_views(space).empty() ||
         !catalog_.list_namespaces(space).empty())) {
      fail(ErrorKind::Unsupported, "CASCADE is not supported: drop what {} holds first",
           dotted_name(space));
    }
    catalog_.drop_namespace(space);
    return "Dropped namespace " + dotted_name(space);
  }

  std::string operator()(const CreateTable& create) const {
    using Mode = CreateTable::Mode;
    TableId id = lookup_.new_table_id(create.name);
    const bool replaces = create.mode == Mode::Replace || create.mode == Mode::CreateOrReplace;
    const std::optional<TableId> existing = create.mode == Mode::Replace
                                                ? lookup_.load_table_id(create.name)
                                                : resolve_table_id(catalog_, id);
    if (existing) id = *existing;
    const std::optional<TableId> view = existing ? std::nullopt : resolve_view_id(catalog_, id);
    if (view) id = *view;
    std::string left_alone =
        std::format("{} {} already exists", view ? "View" : "Table", id.to_string());
    if (existing && create.mode == Mode::CreateIfMissing) return left_alone;
    try {
      const Defined defined = define_table(id, create, replaces);
      return std::format(
          "{} table {}{}{}", existing ? "Replaced" : "Created", id.to_string(),
          defined.rows ? " with " + counted(*defined.rows, "row") : "",
          defined.was_ingested ? "; ingest will read its sources from the start" : "");
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::AlreadyExists || create.mode != Mode::CreateIfMissing) throw;
      return left_alone;
    }
  }

  std::string operator()(const DropTable& drop) const {
    engine_.check_outside_transaction();
    if (drop.if_exists && !lookup_.find_table_id(drop.name) && !lookup_.find_view_id(drop.name)) {
      return std::format("There is no table {}", dotted_name(drop.name));
    }
    const TableId id = lookup_.load_table_id(drop.name);
    if (drop.purge) {
      purge_table(catalog_, id);
      return std::format("Dropped table {} and deleted its files", id.to_string());
    }
    catalog_.drop_table(id);
    return std::format("Dropped table {}; its files remain", id.to_string());
  }

  std::string operator()(const AlterTable& alter) const { return run_alter_table(engine_, alter); }
  std::string operator()(const CreateView& view) const { return run_view_command(engine_, view); }
  std::string operator()(const DropView& view) const { return run_view_command(engine_, view); }
  std::string operator()(const AlterView& view) const { return run_view_command(engine_, view); }
  std::string operator()(const CreateMaterializedView& view) const {
    return create_materialized_view(engine_, view);
  }
  std::string operator()(const RefreshMaterializedView& view) const {
    return refresh_materialized_view(engine_, view);
  }
  std::string operator()(const DropMaterializedView& view) const {
    return drop_materialized_view(engine_, view);
  }

 private:
  /// Replacing a table always changes main, which the session has asked to leave alone.
  void refuse_if_audited(const TableState& table) const {
    const WriteTarget target =
        destination_of({table, current_version(*table.metadata)}, engine_.settings()).target;
    if (target.branch == kMainBranch && target.wap_id.empty()) return;
    fail(ErrorKind::Invalid, "replacing {} cannot be staged: use INSERT OVERWRITE, or RESET {}",
         table.id.to_string(), target.wap_id.empty() ? kWapBranchKey : kWapIdKey);
  }

  struct Defined {
    std::optional<int64_t> rows;
    bool was_ingested = false;
  };

  Defined define_table(const TableId& id, const CreateTable& create, bool replaces) const {
    Schema schema = create.schema;
    std::string select;
    if (!create.query.empty()) {
      select = in_duckdb_dialect(engine_, split_script(create.query).at(0));
      const Columns columns = engine_.describe(select);
      schema = to_iceberg(columns.names, columns.types);
    }
    refuse_names_alike(schema.fields);
    Defined defined;
    engine_.transact([&](MultiTableTransaction& tables) {
      TableTransaction& table = tables.of(id);
      if (replaces && table.table().metadata) {
        refuse_if_audited(table.table());
        defined.was_ingested = table.table().metadata->properties.contains(kIngestState);
      }
      replaces ? table.create_or_replace(schema, create.options)
               : table.create(schema, create.options);
      if (!select.empty()) defined.rows = engine_.write(select, table, {});
    });
    return defined;
  }

  Engine& engine_;
  CatalogBackend& catalog_;
  Lookup lookup_;
};

}  // namespace

std::optional<Cursor> run_statement(Engine& engine, const StatementText& statement) {
  throw_if_stopped(engine.stop_token());
  if (!is_valid_utf8(statement.text)) {
    fail(ErrorKind::Invalid, "the statement is not valid UTF-8");
  }
  return calling_duckdb([&]() -> std::optional<Cursor> {
    if (std::optional<Cursor> result = run_call(engine, statement)) return result;
    const Lookup lookup(engine);
    const std::optional<Statement> parsed = parse_statement(
        statement,
        [&](const Name& name, NameUse use) { return lookup.belongs_to_duckdb(name, use); });
    if (!parsed) return engine.query(in_duckdb_dialect(engine, statement));
    const auto run = [&]<typename Kind>(const Kind& command) -> std::optional<Cursor> {
      if constexpr (std::is_same_v<Kind, UseNamespace>) {
        use_namespace(engine.context(), lookup.load_namespace(command.name));
      } else if constexpr (std::is_invocable_v<Changes, Kind>) {
        engine.notify(Changes(engine)(command));
      } else {
        return show(engine, command);
      }
      return std::nullopt;
    };
    return std::visit(run, *parsed);
  });
}

}  // namespace serac::sql
