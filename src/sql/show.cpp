#include "sql/show.h"

#include <algorithm>
#include <duckdb/common/types/value.hpp>
#include <utility>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/wording.h"
#include "catalog/pointer/pointer_catalog.h"
#include "spec/layout_text.h"
#include "spec/write_order.h"
#include "sql/catalog/warehouse_catalog.h"
#include "sql/definition_sql.h"
#include "sql/lookup.h"
#include "sql/materialized/statements.h"
#include "sql/names.h"
#include "sql/session_tables.h"
#include "sql/views/view_query.h"

namespace serac::sql {
namespace {

using duckdb::LogicalType;
using Rows = std::vector<duckdb::vector<duckdb::Value>>;

Cursor texts(Engine& engine, const duckdb::vector<std::string>& names, const Rows& rows,
             Cursor::Kind kind = Cursor::Kind::Rows) {
  return {
      engine, {names, duckdb::vector<LogicalType>(names.size(), LogicalType::VARCHAR)}, rows, kind};
}

bool matches_wildcards(std::string_view name, std::string_view pattern) {
  std::string stars(pattern);
  std::ranges::replace(stars, '%', '*');
  const std::vector<std::string> pieces = split(stars, '*');
  if (pieces.size() < 2) return name == pattern;
  if (!name.starts_with(pieces.front())) return false;
  name.remove_prefix(pieces.front().size());
  for (size_t i = 1; i + 1 < pieces.size(); ++i) {
    const size_t found = name.find(pieces[i]);
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + pieces[i].size());
  }
  return name.ends_with(pieces.back());
}

/// As in Spark, `*` is any text and `|` separates choices, in any letter case. `%` is `*` too.
bool matches(std::string_view name, const std::optional<std::string>& pattern) {
  return !pattern || std::ranges::any_of(split(to_lower(*pattern), '|'), [&](const auto& choice) {
    return matches_wildcards(to_lower(name), trim(choice));
  });
}

Rows column_rows(const Schema& schema) {
  Rows rows;
  for (const Field& field : schema.fields) {
    std::string type = type_sql(field.type) + (field.required ? " NOT NULL" : "");
    if (const auto literal = default_literal(field)) type += " DEFAULT " + *literal;
    rows.push_back({field.name, type, field.doc});
  }
  return rows;
}

std::optional<ViewState> find_view(Engine& engine, const Name& name) {
  const Lookup lookup(engine);
  const std::optional<TableId> id =
      lookup.find_table_id(name) ? std::nullopt : lookup.find_view_id(name);
  return id ? engine.catalog()->find_view(*id) : std::nullopt;
}

/// The one that is named, or else the one in use, or else all.
std::vector<Namespace> listed_namespaces(Engine& engine, const Name& name) {
  const Lookup lookup(engine);
  const std::optional<Namespace> chosen =
      name.empty() ? lookup.current() : lookup.load_namespace(name);
  return chosen ? std::vector<Namespace>(1, *chosen) : namespaces_under(*engine.catalog(), {});
}

/// Its folder may be misspelt, or relative to another working folder.
void point_out_empty_warehouse(Engine& engine) {
  Namespace top;
  const auto* catalog = dynamic_cast<PointerCatalog*>(&engine.catalog()->owner_of(top));
  if (catalog == nullptr || catalog->warehouse().empty()) return;
  engine.notify(std::format("The warehouse {} has no namespaces yet", catalog->warehouse()));
}

}  // namespace

Cursor show(Engine& engine, const ShowNamespaces& statement) {
  Namespace parent = statement.parent;
  const bool is_catalog = parent.size() == 1 && engine.catalog()->names_catalog(parent[0]);
  if (!parent.empty() && !is_catalog) parent = Lookup(engine).load_namespace(parent);
  Rows rows;
  for (const Namespace& space : engine.catalog()->list_namespaces(parent)) {
    if (matches(space.back(), statement.pattern)) rows.push_back({dotted_name(space)});
  }
  return texts(engine, {"namespace"}, rows);
}

Cursor show(Engine& engine, const ShowViews& statement) {
  Rows rows;
  for (const Namespace& space : listed_namespaces(engine, statement.space)) {
    for (const TableId& id : engine.catalog()->list_views(space)) {
      if (matches(id.name, statement.pattern)) rows.push_back({dotted_name(space), id.name});
    }
  }
  return texts(engine, {"namespace", "viewName"}, rows);
}

Cursor show(Engine& engine, const ShowMaterializedViews& statement) {
  Rows rows;
  for (const Namespace& space : listed_namespaces(engine, statement.space)) {
    for (const TableId& id : engine.tables().list(space)) {
      const auto table =
          matches(id.name, statement.pattern) ? engine.tables().find(id) : std::nullopt;
      const auto status = table ? materialized_view_status(engine, *table) : std::nullopt;
      if (!status) continue;
      rows.push_back({dotted_name(space), id.name,
                      status->is_stale.transform(duckdb::Value::BOOLEAN).value_or(duckdb::Value()),
                      status->reason.empty() ? duckdb::Value() : duckdb::Value(status->reason)});
    }
  }
  const Columns columns{
      {"namespace", "viewName", "isStale", "reason"},
      {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::BOOLEAN, LogicalType::VARCHAR}};
  return {engine, columns, rows, Cursor::Kind::Rows};
}

Cursor show(Engine& engine, const ShowTables& statement) {
  const Lookup lookup(engine);
  Rows rows;
  const auto add = [&](const std::string& space, const std::string& name, bool is_temporary) {
    if (!matches(name, statement.pattern)) return;
    rows.push_back({space, name, duckdb::Value::BOOLEAN(is_temporary)});
  };
  const std::vector<Namespace> spaces = listed_namespaces(engine, statement.space);
  if (spaces.empty()) point_out_empty_warehouse(engine);
  for (const Namespace& space : spaces) {
    for (const TableId& id : lookup.list_tables(space)) {
      add(dotted_name(space), id.name, false);
    }
  }
  for (const std::string& name : temporary_tables(engine.context())) {
    if (statement.space.empty()) add("", name, true);
  }
  const Columns columns{{"namespace", "tableName", "isTemporary"},
                        {LogicalType::VARCHAR, LogicalType::VARCHAR, LogicalType::BOOLEAN}};
  return {engine, columns, rows, Cursor::Kind::Rows};
}

Cursor show(Engine& engine, const ShowProperties& statement) {
  const std::optional<ViewState> view = find_view(engine, statement.name);
  Rows rows;
  for (const auto& [key, value] :
       view ? view->metadata->properties
            : shown_properties(*Lookup(engine).load_table(statement.name).metadata)) {
    if (statement.key.value_or(key) == key) rows.push_back({key, value});
  }
  if (statement.key && rows.empty()) {
    fail(ErrorKind::NotFound, "{} {} has no property '{}'", view ? "view" : "table",
         dotted_name(statement.name), *statement.key);
  }
  return texts(engine, {"key", "value"}, rows);
}

Cursor show(Engine& engine, const ShowCreateTable& statement) {
  const std::optional<ViewState> view = find_view(engine, statement.name);
  const std::string sql =
      view ? create_view_sql(*view) : create_table_sql(Lookup(engine).load_table(statement.name));
  return texts(engine, {"createtab_stmt"}, {{sql}}, Cursor::Kind::Report);
}

Cursor show(Engine& engine, const DescribeTable& statement) {
  Rows rows;
  const auto add = [&](const std::string& title, const std::string& text) {
    if (!text.empty()) rows.push_back({"# " + title, text, ""});
  };
  const duckdb::vector<std::string> names{"col_name", "data_type", "comment"};
  if (const std::optional<ViewState> view = find_view(engine, statement.name)) {
    rows = column_rows(view->metadata->schema());
    if (!statement.extended) return texts(engine, names, rows);
    add("Metadata", view->metadata_location);
    for (const ViewSql& sql : view->metadata->version().sql) add("SQL, " + sql.dialect, sql.text);
    return texts(engine, names, rows);
  }
  const TableState table = Lookup(engine).load_table(statement.name);
  const TableMetadata& metadata = *table.metadata;
  const Schema& schema = metadata.schema();
  rows = column_rows(schema);
  add("Partitioning", format_partition_spec(metadata.spec(), schema));
  add("Sort order", format_write_order(metadata));
  add("Identifier fields", identifier_fields(schema));
  if (statement.extended) {
    add("Name", table.id.to_string());
    add("Location", metadata.location);
    add("Metadata", table.metadata_location);
    for (const auto& [key, value] : shown_properties(metadata)) add("Property", key + "=" + value);
  }
  return texts(engine, names, rows);
}

Cursor show(Engine& engine, const DescribeNamespace& statement) {
  const Namespace space = Lookup(engine).load_namespace(statement.name);
  Rows rows{{"Namespace Name", dotted_name(space)}};
  for (const auto& [key, value] : engine.catalog()->find_namespace(space).value_or(Properties())) {
    rows.push_back({key, value});
  }
  return texts(engine, {"info_name", "info_value"}, rows);
}

}  // namespace serac::sql
