#include "sql/views/view_commands.h"

#include <algorithm>
#include <duckdb/main/query_result.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "commit/view_changes.h"
#include "sql/lookup.h"
#include "sql/names.h"
#include "sql/types.h"
#include "sql/views/query_binding.h"
#include "sql/views/view_query.h"

namespace serac::sql {
namespace {

/// Throws if a query reads the view `id`, at any depth. `seen` holds the views that do not.
void refuse_cycle(CatalogBackend& catalog, const TableId& id, duckdb::SelectStatement& query,
                  std::set<TableId>& seen) {
  for (const TableId& name : names_read_by(query)) {
    const std::optional<TableId> view = resolve_view_id(catalog, name);
    if (view == id) fail(ErrorKind::Invalid, "the view {} would read itself", id.to_string());
    if (!view || !seen.insert(*view).second) continue;
    const Query inner =
        parse_view_query(catalog, *view, load_view(catalog, *view).metadata->version());
    refuse_cycle(catalog, id, *inner, seen);
  }
}

/// From the tree that readers get. Its text may parse otherwise, as under integer_division.
Columns columns_of_view_query(Engine& engine, const duckdb::SelectStatement& query) try {
  Columns columns;
  inspect_query(engine, *query.node,
                [&](duckdb::BoundStatement& bound) { columns = {bound.names, bound.types}; });
  return columns;
} catch (const Error& error) {
  // The text fails too, with a message that points to the place.
  if (error.kind() == ErrorKind::Invalid || error.kind() == ErrorKind::NotFound) {
    engine.describe(query.ToString());
  }
  throw;
}

View describe_view(Engine& engine, const TableId& id, const CreateView& create) {
  CatalogBackend& catalog = *engine.catalog();
  const Namespace space = Lookup(engine).current().value_or(id.space);
  ViewVersion version{.sql = {ViewSql{kViewDialect, create.query}}};
  set_default_place(catalog, space, version);
  const Query query = parse_view_query(catalog, id, version);
  std::set<TableId> seen;
  refuse_cycle(catalog, id, *query, seen);

  Columns columns = columns_of_view_query(engine, *query);
  View view{to_iceberg(columns.names, columns.types), Properties{{kViewDialect, create.query}},
            dotted_name(space), create.properties};
  std::vector<Field>& fields = view.schema.fields;
  if (!create.columns.empty() && create.columns.size() != fields.size()) {
    fail(ErrorKind::Invalid, "the view lists {} columns, and its query has {}",
         create.columns.size(), fields.size());
  }
  for (size_t i = 0; i < create.columns.size(); ++i) {
    fields[i].name = create.columns[i].name;
    fields[i].doc = create.columns[i].doc;
  }
  refuse_names_alike(fields);

  duckdb::QueryResult::DeduplicateColumns(columns.names);
  const bool can_list = std::ranges::none_of(
      columns.names, [](const std::string& name) { return name.contains(','); });
  view.properties[kQueryColumnsProperty] = can_list ? join(columns.names, ",") : "";
  return view;
}

}  // namespace

std::string run_view_command(Engine& engine, const CreateView& create) {
  engine.check_outside_transaction();
  CatalogBackend& catalog = *engine.catalog();
  const TableId named = Lookup(engine).new_table_id(create.name);
  if (const Namespace other = catalog_part_of(catalog, named.space); !other.empty()) {
    fail(ErrorKind::Invalid,
         "names in a view mean what they do in its catalog, so create {} with --catalog {}",
         named.to_string(), other[0]);
  }
  const std::optional<TableId> existing = resolve_view_id(catalog, named);
  const TableId id = existing ? *existing : spelt_as_taken(catalog, named);
  std::string left_alone = std::format("View {} already exists", id.to_string());
  if (existing && create.if_not_exists) return left_alone;
  try {
    const bool replaced =
        define_view(catalog, id, describe_view(engine, id, create),
                    create.or_replace ? ViewMode::CreateOrReplace : ViewMode::Create);
    return std::format("{} view {}", replaced ? "Replaced" : "Created", id.to_string());
  } catch (const Error& error) {
    const bool lost_race = error.kind() == ErrorKind::AlreadyExists && catalog.find_view(id);
    if (!lost_race || !create.if_not_exists) throw;
    return left_alone;
  }
}

std::string run_view_command(Engine& engine, const DropView& drop) {
  engine.check_outside_transaction();
  const Lookup lookup(engine);
  if (drop.if_exists && !lookup.find_view_id(drop.name) && !lookup.find_table_id(drop.name)) {
    return std::format("There is no view {}", dotted_name(drop.name));
  }
  const TableId id = lookup.load_view_id(drop.name);
  engine.catalog()->drop_view(id);
  return "Dropped view " + id.to_string();
}

std::string run_view_command(Engine& engine, const AlterView& alter) {
  engine.check_outside_transaction();
  CatalogBackend& catalog = *engine.catalog();
  const Lookup lookup(engine);
  const TableId id = lookup.load_view_id(alter.name);
  if (!alter.new_name.empty()) {
    const TableId new_id = lookup.renamed_id(id, alter.new_name);
    catalog.rename_view(id, new_id);
    return std::format("Renamed view {} to {}", id.to_string(), new_id.to_string());
  }
  const ViewState view = load_view(catalog, id);
  for (const std::string& key : alter.unset) {
    if (!alter.unset_if_exists && !view.metadata->properties.contains(key)) {
      fail(ErrorKind::NotFound, "view {} has no property '{}'", id.to_string(), key);
    }
  }
  change_view_properties(catalog, id, alter.set, alter.unset);
  return "Altered view " + id.to_string();
}

}  // namespace serac::sql
