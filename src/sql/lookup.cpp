#include "sql/lookup.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "sql/catalog/table_parts.h"
#include "sql/catalog/warehouse_catalog.h"
#include "sql/names.h"
#include "sql/session_tables.h"

namespace serac::sql {

bool Lookup::belongs_to_duckdb(const Name& name, NameUse use) const {
  duckdb::ClientContext& context = engine_.context();
  const bool of_namespace = use == NameUse::Namespace;
  const bool has_prefix = name.size() > (of_namespace ? 0 : 1);
  if (has_prefix && is_database(context, name[0]) && !catalog_.names_catalog(name[0]) &&
      !catalog_.find_namespace({name[0]})) {
    if (!equals_ignoring_case(name[0], kDatabaseName) || name.size() == 1) return true;
  } else if (!current_namespace(context)) {
    return true;
  }
  if (of_namespace || use == NameUse::New) return false;
  const auto is_same = [&](const std::string& other) {
    return equals_ignoring_case(other, name[0]);
  };
  if (name.size() == 1 && std::ranges::any_of(temporary_tables(context), is_same)) return true;
  return use == NameUse::Relation && !find_table_id(name) && !find_view_id(name);
}

Name Lookup::duckdb_name(const Name& name) const {
  const Namespace space = namespace_path({name.begin(), name.end() - 1});
  // As in default.orders.snapshots, where both a namespace and the catalog are called default.
  if (name.size() == 3 && catalog_.names_catalog(name[0]) && names_part(name[2]) &&
      find_table_id({name[0], name[1]})) {
    return {kDatabaseName, name[0] + '.' + name[1], name[2]};
  }
  if (name.size() > 2 && catalog_.names_catalog(name[0]))
    return {kDatabaseName, join(space, "."), name.back()};
  if (!is_database(engine_.context(), name[0])) return {join(space, "."), name.back()};
  // A namespace hides a database of the same name, such as "temp".
  const bool in_warehouse = space.size() + 1 < name.size() || catalog_.find_namespace({name[0]});
  return in_warehouse ? Name{kDatabaseName, join(space, "."), name.back()} : name;
}

Namespace Lookup::namespace_path(const Name& name) const {
  const bool has_database = name.size() > 1 && equals_ignoring_case(name[0], kDatabaseName);
  return catalog_.shortest_name({name.begin() + (has_database ? 1 : 0), name.end()});
}

std::optional<Namespace> Lookup::find_namespace(const Name& name) const {
  return resolve_namespace(catalog_, namespace_path(name));
}

Namespace Lookup::load_namespace(const Name& name) const {
  std::optional<Namespace> space = find_namespace(name);
  if (!space) fail(ErrorKind::NotFound, "namespace {} does not exist", dotted_name(name));
  return *std::move(space);
}

std::optional<Namespace> Lookup::current() const {
  return resolve_namespace(catalog_, current_namespace(engine_.context()).value_or(Namespace()));
}

TableId Lookup::table_id(const Name& name) const {
  const Name space(name.begin(), name.end() - 1);
  const bool is_unqualified =
      space.empty() || (space == Name{kDatabaseName} && !catalog_.find_namespace(space));
  return {is_unqualified ? current().value_or(Namespace()) : namespace_path(space), name.back()};
}

std::optional<TableId> Lookup::find_table_id(const Name& name) const {
  return engine_.tables().find_id(table_id(name));
}

void Lookup::fail_no_table(const Name& name) const {
  if (find_view_id(name)) fail(ErrorKind::NotFound, "{} is a view, not a table", dotted_name(name));
  fail(ErrorKind::NotFound, "table {} does not exist", dotted_name(name));
}

TableId Lookup::load_table_id(const Name& name) const {
  std::optional<TableId> id = find_table_id(name);
  if (!id) fail_no_table(name);
  return *std::move(id);
}

TableState Lookup::load_table(const Name& name) const {
  std::optional<TableState> table = engine_.tables().find(table_id(name));
  if (!table) fail_no_table(name);
  return *std::move(table);
}

std::vector<TableId> Lookup::list_tables(const Namespace& space) const {
  return engine_.tables().list(space);
}

TableId Lookup::new_table_id(const Name& name) const {
  TableId id = table_id(name);
  if (id.space.empty()) {
    fail(ErrorKind::Invalid,
         "table {0} needs a namespace: write db.{0} or choose one with USE, or else CREATE TEMP "
         "TABLE for one that lasts for this session",
         quote_name_if_needed(id.name));
  }
  std::optional<Namespace> space = resolve_namespace(catalog_, id.space);
  if (!space) {
    fail(ErrorKind::NotFound, "namespace {0} does not exist: run CREATE NAMESPACE {0}",
         dotted_name(id.space));
  }
  id.space = *std::move(space);
  const std::optional<TableId> existing = engine_.tables().find_id(id);
  if (existing && engine_.in_transaction()) id = *existing;
  engine_.tables().note(id);
  return id;
}

TableId Lookup::renamed_id(const TableId& id, const Name& new_name) const {
  TableId new_id{new_name.size() == 1 ? id.space : new_table_id(new_name).space, new_name.back()};
  for (const auto resolve : {resolve_table_id, resolve_view_id}) {
    if (const auto taken = resolve(catalog_, new_id); taken && (*taken != id || new_id == id)) {
      fail(ErrorKind::AlreadyExists, "the {} {} already exists",
           resolve == resolve_table_id ? "table" : "view", taken->to_string());
    }
  }
  return new_id;
}

std::optional<TableId> Lookup::find_view_id(const Name& name) const {
  return resolve_view_id(catalog_, table_id(name));
}

TableId Lookup::load_view_id(const Name& name) const {
  if (std::optional<TableId> id = find_view_id(name)) return *std::move(id);
  if (find_table_id(name))
    fail(ErrorKind::NotFound, "{} is a table, not a view", dotted_name(name));
  fail(ErrorKind::NotFound, "view {} does not exist", dotted_name(name));
}

}  // namespace serac::sql
