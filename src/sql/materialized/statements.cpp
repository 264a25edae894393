#include "sql/materialized/statements.h"

#include <format>

#include "base/error.h"
#include "base/wording.h"
#include "commit/multi_table_transaction.h"
#include "commit/purge.h"
#include "sql/lookup.h"
#include "sql/materialized/refresh.h"
#include "sql/names.h"
#include "sql/settings.h"

namespace serac::sql {
namespace {

/// The record is a property, which no branch can hold back, and audited rows must not reach main.
void refuse_while_auditing(Engine& engine) {
  const SparkSettings& settings = engine.settings();
  if (settings.wap_id.empty() && settings.wap_branch.empty()) return;
  fail(ErrorKind::Invalid, "a materialized view cannot be staged: RESET {}",
       settings.wap_id.empty() ? kWapBranchKey : kWapIdKey);
}

TableId materialized_view_id(Engine& engine, const Name& name) {
  const Lookup lookup(engine);
  if (std::optional<TableId> id = lookup.find_table_id(name)) return *std::move(id);
  if (lookup.find_view_id(name)) {
    fail(ErrorKind::Invalid, "{} is a view, not a materialized view", dotted_name(name));
  }
  fail(ErrorKind::NotFound, "materialized view {} does not exist", dotted_name(name));
}

}  // namespace

std::string create_materialized_view(Engine& engine, const CreateMaterializedView& create) {
  refuse_while_auditing(engine);
  CatalogBackend& catalog = *engine.catalog();
  const Lookup lookup(engine);
  const TableId named = lookup.new_table_id(create.name);
  if (const Namespace other = catalog_part_of(catalog, named.space); !other.empty()) {
    fail(ErrorKind::Invalid,
         "names in a view mean what they do in its catalog, so create {} with --catalog {}",
         named.to_string(), other[0]);
  }
  const TableId id = lookup.find_table_id(create.name).value_or(named);
  if (const std::optional<TableId> view = resolve_view_id(catalog, id)) {
    fail(ErrorKind::AlreadyExists, "the view {} already exists", view->to_string());
  }
  const Definition definition =
      Definition::in_session(engine, create.query, lookup.current().value_or(id.space));
  const std::string left_alone = std::format("Materialized view {} already exists", id.to_string());
  std::string notice;
  try {
    engine.transact([&](MultiTableTransaction& tables) {
      TableTransaction& result = tables.of(id);
      const MetadataPtr old = result.table().metadata;
      if (old && !has_definition(*old)) {
        fail(ErrorKind::Invalid, "{} is a table, not a materialized view", id.to_string());
      }
      if (old && !create.or_replace) {
        if (!create.if_not_exists) {
          fail(ErrorKind::AlreadyExists, "the materialized view {} already exists", id.to_string());
        }
        notice = left_alone;
        return;
      }
      const int64_t rows = Refresh(engine, result, definition).define(create.options);
      notice = std::format("{} materialized view {} with {}", old ? "Replaced" : "Created",
                           id.to_string(), counted(rows, "row"));
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::AlreadyExists || !create.if_not_exists) throw;
    notice = left_alone;
  }
  return notice;
}

std::string refresh_materialized_view(Engine& engine, const RefreshMaterializedView& refresh) {
  refuse_while_auditing(engine);
  const TableId id = materialized_view_id(engine, refresh.name);
  std::string notice;
  engine.transact([&](MultiTableTransaction& tables) {
    TableTransaction& result = tables.of_existing(id);
    Refresh work(engine, result, Definition::of(result.table()));
    notice = refresh.is_full ? work.recompute("FULL was asked for") : work.as_needed();
  });
  return notice;
}

std::string drop_materialized_view(Engine& engine, const DropMaterializedView& drop) {
  engine.check_outside_transaction();
  const Lookup lookup(engine);
  if (drop.if_exists && !lookup.find_table_id(drop.name) && !lookup.find_view_id(drop.name)) {
    return std::format("There is no materialized view {}", dotted_name(drop.name));
  }
  const TableId id = materialized_view_id(engine, drop.name);
  if (!has_definition(*lookup.load_table(drop.name).metadata)) {
    fail(ErrorKind::Invalid, "{} is a table, not a materialized view", id.to_string());
  }
  if (drop.purge) {
    purge_table(*engine.catalog(), id);
    return std::format("Dropped materialized view {} and deleted its files", id.to_string());
  }
  engine.catalog()->drop_table(id);
  return std::format("Dropped materialized view {}; its files remain", id.to_string());
}

std::optional<ViewStatus> materialized_view_status(Engine& engine, const TableState& table) {
  if (!has_definition(*table.metadata)) return std::nullopt;
  try {
    const Definition definition = Definition::of(table);
    const DefinedSettings settings(engine, definition);
    const auto [kind, reason] = compare_with_record(
        *table.metadata, definition, inputs_of(engine, *definition.parse(engine, table.id)));
    if (kind == Staleness::Kind::Unknown) return ViewStatus{std::nullopt, reason};
    return ViewStatus{kind != Staleness::Kind::Fresh, reason};
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    const std::string_view message = error.what();
    return ViewStatus{true,
                      std::format("its query fails: {}", message.substr(0, message.find('\n')))};
  }
}

}  // namespace serac::sql
