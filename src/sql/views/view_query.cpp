#include "sql/views/view_query.h"

#include <algorithm>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "sql/errors.h"
#include "sql/names.h"
#include "sql/syntax/dialect.h"
#include "sql/types.h"
#include "sql/views/foreign_dialect.h"
#include "sql/views/query_walk.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using Name = std::vector<std::string>;

/// What other engines have to call the embedded catalog.
constexpr const char* kSharedCatalogName = "default";

bool is_own(const ViewSql& sql) { return equals_ignoring_case(sql.dialect, kViewDialect); }

Name joined(Name first, const Name& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

/// Names the catalog of the view's names that have none, unless that is the default one. Engines
/// name a catalog differently, so a default-catalog that is not set up here means the view's own.
Namespace home_of(CatalogBackend& catalog, const TableId& id, const ViewVersion& version) {
  if (!catalog.names_catalog(version.default_catalog.value_or(""))) {
    return catalog_part_of(catalog, id.space);
  }
  return catalog_part_of(catalog, catalog.shortest_name({*version.default_catalog, ""}));
}

/// Where a view's names without a namespace lie.
Namespace default_space(CatalogBackend& catalog, const Namespace& home,
                        const ViewVersion& version) {
  const Namespace& space = version.default_namespace;
  return catalog_part_of(catalog, space).empty() ? joined(home, space)
                                                 : catalog.shortest_name(space);
}

/// A dotted name as a schema of the warehouse and a name in it.
Name fit_name(CatalogBackend& catalog, const Namespace& home, const ViewVersion& version,
              Name name) {
  if (name.size() > 2 && catalog.names_catalog(name[0])) {
    return {join(catalog.shortest_name({name.begin(), name.end() - 1}), "."), name.back()};
  }
  const auto is_namespace = [&] {
    return resolve_namespace(catalog, joined(home, {name[0]})).has_value();
  };
  const bool starts_with_catalog =
      equals_ignoring_case(name[0], kDatabaseName) ||
      (name[0] == version.default_catalog.value_or(kSharedCatalogName) && !is_namespace());
  if (name.size() > 2 && starts_with_catalog) {
    name.erase(name.begin());
  } else if (const Namespace space = default_space(catalog, home, version);
             !is_namespace() && resolve_table_id(catalog, {space, name[0]})) {
    // A table's metadata table or branch.
    return {join(joined(space, {name.begin(), name.end() - 1}), "."), name.back()};
  }
  return {join(joined(home, {name.begin(), name.end() - 1}), "."), name.back()};
}

Query parse_query(const std::string& text, const duckdb::ParserOptions& options) {
  duckdb::Parser parser(options);
  calling_duckdb([&] { parser.ParseQuery(text); });
  if (parser.statements.size() != 1 ||
      parser.statements[0]->type != duckdb::StatementType::SELECT_STATEMENT) {
    fail(ErrorKind::Invalid, "a view must be one query, and a PIVOT in it must list its values");
  }
  return duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(
      std::move(parser.statements[0]));
}

void refuse_if_in_doubt(const ViewState& view, duckdb::SelectStatement& query) {
  constexpr std::string_view kKey = "serac.view.any-dialect";
  const ViewSql& sql = chosen_sql(view.metadata->version());
  if (is_own(sql) || bool_property(view.metadata->properties, kKey, false)) return;
  if (const std::optional<std::string> doubt = find_doubt(sql, *query.node)) {
    fail(ErrorKind::Unsupported,
         "its SQL is {}'s, in which {} may not mean what it does here; if it does, set the view's "
         "property {} to true",
         sql.dialect, *doubt, kKey);
  }
}

/// What the query called the view's columns when the view was made.
duckdb::vector<std::string> names_in_query(const ViewMetadata& view) {
  const std::vector<std::string> stored =
      split(find_property(view.properties, kQueryColumnsProperty).value_or(""), ',');
  const std::vector<Field>& fields = view.schema().fields;
  const bool is_usable = stored.size() == fields.size() && !stored[0].empty();
  return is_usable ? duckdb::vector<std::string>(stored.begin(), stored.end())
                   : duckdb_names(fields);
}

}  // namespace

const ViewSql& chosen_sql(const ViewVersion& version) {
  if (version.sql.empty()) fail(ErrorKind::Unsupported, "the view is not defined in SQL");
  for (const std::string_view dialect : {kViewDialect, "spark"}) {
    for (const ViewSql& sql : version.sql) {
      if (equals_ignoring_case(sql.dialect, dialect)) return sql;
    }
  }
  return version.sql[0];
}

Query parse_view_query(CatalogBackend& catalog, const TableId& id, const ViewVersion& version,
                       const duckdb::ParserOptions& options) {
  const Namespace home = home_of(catalog, id, version);
  const std::string text = with_standard_quotes(chosen_sql(version));
  const std::vector<StatementText> statements = split_script(text);
  if (statements.size() != 1 || text.contains('\0')) {
    fail(ErrorKind::Invalid, "a view must be one query");
  }
  Query query =
      parse_query(to_duckdb_dialect(
                      statements[0],
                      [&](Name name) { return fit_name(catalog, home, version, std::move(name)); }),
                  options);
  walk_query(*query->node, {.table = [&](duckdb::BaseTableRef& table) {
    // As in FROM 'orders.csv'.
    if (table.schema_name.empty() && table.table_name.contains('.')) return;
    if (table.schema_name.empty()) {
      table.schema_name = join(default_space(catalog, home, version), ".");
    }
    table.catalog_name = kDatabaseName;
  }});
  return query;
}

std::vector<TableId> names_read_by(duckdb::SelectStatement& query) {
  std::vector<TableId> names;
  walk_query(*query.node, {.table = [&](duckdb::BaseTableRef& table) {
    names.push_back({split(table.schema_name, '.'), table.table_name});
  }});
  return names;
}

Query query_of_view(CatalogBackend& catalog, const ViewState& view) try {
  Query query = parse_view_query(catalog, view.id, view.metadata->version());
  refuse_if_in_doubt(view, *query);

  // What a star stands for moves with its table's columns, so those go by name and others by place.
  const bool by_name = has_star(*query->node);
  const std::vector<Field>& fields = view.metadata->schema().fields;
  const duckdb::vector<std::string> names = duckdb_names(fields);
  if (by_name && !std::ranges::equal(names, fields, {}, {}, &Field::name)) {
    fail(ErrorKind::Unsupported,
         "it selects *, and SQL cannot tell its columns apart by their letter case");
  }
  const duckdb::vector<std::string> sources = by_name ? names_in_query(*view.metadata) : names;
  auto from = duckdb::make_uniq<duckdb::SubqueryRef>(std::move(query), view.id.name);
  if (!by_name) from->column_name_alias = sources;

  auto select = duckdb::make_uniq<duckdb::SelectNode>();
  for (size_t i = 0; i < fields.size(); ++i) {
    select->select_list.push_back(duckdb::make_uniq<duckdb::CastExpression>(
        to_duckdb(fields[i].type),
        duckdb::make_uniq<duckdb::ColumnRefExpression>(sources[i], view.id.name)));
    select->select_list.back()->SetAlias(names[i]);
  }
  select->from_table = std::move(from);
  Query shaped = duckdb::make_uniq<duckdb::SelectStatement>();
  shaped->node = std::move(select);
  return shaped;
} catch (const Error&) {
  rethrow_in("view", view.id.to_string(), ErrorKind::Invalid);
}

}  // namespace serac::sql
