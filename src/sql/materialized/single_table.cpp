#include "sql/materialized/single_table.h"

#include <algorithm>
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <format>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "base/wording.h"
#include "changelog/changelog.h"
#include "scan/snapshot_files.h"
#include "sql/types.h"
#include "sql/views/query_walk.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::SelectNode;
using duckdb::TableReferenceType;
using Operator = duckdb::LogicalOperatorType;

/// To read fewer rows of changes than this is cheap, however small the table.
constexpr int64_t kFewChangedRows = 100'000;
/// A row that the changelog has to compare costs about as much as recomputing from this many.
constexpr int64_t kComparisonCost = 32;

constexpr const char* kNotSimple = "its query does more than filter, project and group one table";

/// So that db.t.column still resolves once a subquery named t stands for the table.
void drop_namespaces_from_columns(SelectNode& select, const duckdb::BaseTableRef& table) {
  const auto shorten = [&](duckdb::ColumnRefExpression& column) {
    auto& names = column.column_names;
    auto name = names.begin();
    if (names.size() > 2 && equals_ignoring_case(*name, kDatabaseName)) ++name;
    if (names.end() - name > 2 && equals_ignoring_case(*name, table.schema_name)) ++name;
    if (equals_ignoring_case(*name, table.table_name)) names.erase(names.begin(), name);
  };
  const auto visit = [&](const duckdb::unique_ptr<duckdb::ParsedExpression>& expression) {
    if (!expression) return;
    duckdb::ParsedExpressionIterator::VisitExpressionMutable<duckdb::ColumnRefExpression>(
        *expression, shorten);
  };
  std::ranges::for_each(select.select_list, visit);
  std::ranges::for_each(select.groups.group_expressions, visit);
  visit(select.where_clause);
  visit(select.having);
}

/// Puts a query in place of the table that `select` reads.
void read_instead(SelectNode& select, Node rows) {
  const auto& table = select.from_table->Cast<duckdb::BaseTableRef>();
  auto from = duckdb::make_uniq<duckdb::SubqueryRef>(
      as_statement(std::move(rows)), table.alias.empty() ? table.table_name : table.alias);
  from->column_name_alias = table.column_name_alias;
  select.from_table = std::move(from);
}

/// Null for a table. It asks DuckDB's catalog, to get the version that the statement reads.
Node query_if_view(Engine& engine, const duckdb::BaseTableRef& table) {
  Node query;
  engine.context().RunFunctionInTransaction([&] {
    auto entry = duckdb::Catalog::GetEntry(
        engine.context(), table.catalog_name, table.schema_name,
        duckdb::EntryLookupInfo(duckdb::CatalogType::TABLE_ENTRY, table.table_name),
        duckdb::OnEntryNotFound::RETURN_NULL);
    if (entry && entry->type == duckdb::CatalogType::VIEW_ENTRY) {
      query = entry->Cast<duckdb::ViewCatalogEntry>().GetQuery().node->Copy();
    }
  });
  return query;
}

/// Writes out views and drops ORDER BY. False unless it is SELECTs, one within the other.
bool simplify(Engine& engine, duckdb::QueryNode& query) {
  const auto only_orders = [](const auto& modifier) {
    return modifier->type == duckdb::ResultModifierType::ORDER_MODIFIER;
  };
  if (query.type != duckdb::QueryNodeType::SELECT_NODE || !query.cte_map.map.empty() ||
      !std::ranges::all_of(query.modifiers, only_orders)) {
    return false;
  }
  query.modifiers.clear();
  auto& select = query.Cast<SelectNode>();
  if (select.from_table->type == TableReferenceType::BASE_TABLE) {
    const auto& table = select.from_table->Cast<duckdb::BaseTableRef>();
    if (table.alias.empty()) drop_namespaces_from_columns(select, table);
    Node view = query_if_view(engine, table);
    if (!view) return true;
    read_instead(select, std::move(view));
  }
  return select.from_table->type == TableReferenceType::SUBQUERY &&
         simplify(engine, *select.from_table->Cast<duckdb::SubqueryRef>().subquery->node);
}

/// The steps that multiply or merge rows. An unnest or an aggregate in ORDER BY adds to them.
std::string reshaping_steps(const duckdb::LogicalOperator& op) {
  std::string steps;
  if (op.type == Operator::LOGICAL_UNNEST) {
    steps = std::format("unnest {};", op.expressions.size());
  } else if (op.type == Operator::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    steps = std::format("group {};", op.Cast<duckdb::LogicalAggregate>().groups.size());
  }
  for (const auto& child : op.children) steps += reshaping_steps(*child);
  return steps;
}

bool works_row_by_row(const duckdb::LogicalOperator& op) {
  if (op.type == Operator::LOGICAL_GET) return true;
  return (op.type == Operator::LOGICAL_PROJECTION || op.type == Operator::LOGICAL_FILTER ||
          op.type == Operator::LOGICAL_UNNEST) &&
         works_row_by_row(*op.children[0]);
}

IfIncremental<std::vector<size_t>> key_places_of(const duckdb::LogicalOperator& plan) {
  if (plan.type != Operator::LOGICAL_PROJECTION) return std::unexpected(kNotSimple);
  const duckdb::LogicalOperator* below = plan.children[0].get();
  if (below->type == Operator::LOGICAL_FILTER) below = below->children[0].get();
  if (below->type != Operator::LOGICAL_AGGREGATE_AND_GROUP_BY ||
      !works_row_by_row(*below->children[0])) {
    return std::unexpected(kNotSimple);
  }
  const auto& aggregate = below->Cast<duckdb::LogicalAggregate>();
  const bool is_plain = aggregate.grouping_sets.size() <= 1 && aggregate.grouping_functions.empty();
  if (!is_plain) return std::unexpected(kNotSimple);
  std::vector<size_t> places;
  for (size_t key = 0; key < aggregate.groups.size(); ++key) {
    const duckdb::ColumnBinding binding(aggregate.group_index, key);
    const auto found = std::ranges::find_if(plan.expressions, [&](const auto& item) {
      return item->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF &&
             item->template Cast<duckdb::BoundColumnRefExpression>().binding == binding;
    });
    if (found == plan.expressions.end()) {
      return std::unexpected("its query groups by something that it does not select");
    }
    places.push_back(found - plan.expressions.begin());
  }
  return places;
}

/// Under a collation, rows that compare as equal are not interchangeable.
bool uses_collation(Engine& engine, duckdb::QueryNode& query) {
  duckdb::Value fallback;
  engine.context().TryGetCurrentSetting("default_collation", fallback);
  bool found = !fallback.ToString().empty();
  walk_query(query, {.expression = [&](const duckdb::ParsedExpression& expression) {
               found |= expression.GetExpressionClass() == duckdb::ExpressionClass::COLLATE;
             }});
  return found;
}

int64_t summary_count(const Snapshot& snapshot, std::string_view key) {
  return find_property(snapshot.summary, key).and_then(parse_integer).value_or(0);
}

bool costs_more_than_scan(const Changelog& changelog, bool only_appends) {
  int64_t rows = 0;
  for (const SnapshotPtr& snapshot : changelog.snapshots) {
    for (const char* key : {"added-records", "deleted-records", "added-position-deletes"}) {
      rows += summary_count(*snapshot, key);
    }
  }
  return !only_appends && rows > kFewChangedRows &&
         rows > summary_count(*changelog.last.snapshot, "total-records") / kComparisonCost;
}

/// The table's columns, of which those that are not used are NULL, and then the kind of change.
Node changelog_of(const SourceChanges& changes) {
  const Relation& relation = changes.source.relation;
  const Names columns = numbered("c", relation.schema().fields.size() + 1);
  std::vector<std::string> items;
  for (size_t i = 0; i + 1 < columns.size(); ++i) {
    items.push_back(std::ranges::contains(changes.source.column_places, i) ? columns[i] : "NULL");
  }
  items.push_back(columns.back() + " = 'INSERT'");
  std::string table = std::format("{}.{}", kDatabaseName, relation.table.id.to_string());
  if (relation.branch) table += "." + sql_name("branch_" + *relation.branch);
  return Composed(std::format("SELECT {} FROM table_changes({}, {}, net => true) changes({})",
                              join(items, ", "), sql_string(table),
                              changes.after ? std::to_string(*changes.after) : "NULL",
                              join(columns, ", ")))
      .node();
}

Names changelog_columns(const Source& source) {
  Names names = numbered("c", source.relation.schema().fields.size());
  names.emplace_back("is_gain");
  return names;
}

/// The query, reading one side of `changes` in place of its table.
Node over_changes(const duckdb::QueryNode& query, const Source& source, bool of_gains) {
  std::vector<std::string> items;
  for (const std::string& name : duckdb_names(source.relation.schema().fields)) {
    items.push_back(std::format("changes.c{} AS {}", items.size(), sql_name(name)));
  }
  Node copy = query.Copy();
  auto* select = &copy->Cast<SelectNode>();
  while (select->from_table->type == TableReferenceType::SUBQUERY) {
    select = &select->from_table->Cast<duckdb::SubqueryRef>().subquery->node->Cast<SelectNode>();
  }
  read_instead(*select, Composed(std::format("SELECT {} FROM changes WHERE changes.is_gain = {}",
                                             join(items, ", "), of_gains))
                            .node());
  return copy;
}

}  // namespace

IfIncremental<SingleTableQuery> as_single_table(Engine& engine, const duckdb::QueryNode& query,
                                                const Inputs& inputs) {
  if (!inputs.untracked.empty()) return std::unexpected("it depends on " + inputs.untracked);
  Node simple = query.Copy();
  if (inputs.sources.size() != 1 || !simplify(engine, *simple)) return std::unexpected(kNotSimple);
  if (uses_collation(engine, *simple)) return std::unexpected("its query uses a collation");
  SingleTableQuery single{
      duckdb::unique_ptr_cast<duckdb::QueryNode, SelectNode>(std::move(simple))};
  std::string steps;
  inspect_query(engine, query,
                [&](duckdb::BoundStatement& bound) { steps = reshaping_steps(*bound.plan); });
  std::string obstacle;
  inspect_query(engine, *single.select, [&](duckdb::BoundStatement& bound) {
    if (reshaping_steps(*bound.plan) != steps) {
      obstacle = "its ORDER BY does more than order rows";
      return;
    }
    if (works_row_by_row(*bound.plan)) return;
    if (auto places = key_places_of(*bound.plan)) {
      single.key_places = *std::move(places);
    } else {
      obstacle = places.error();
    }
  });
  if (!obstacle.empty()) return std::unexpected(obstacle);
  return single;
}

IfIncremental<SourceChanges> SourceChanges::since(const Source& source,
                                                  std::optional<int64_t> after) {
  const Relation& relation = source.relation;
  if (relation.is_past) return std::unexpected("it reads a tag or a time of " + relation.name());
  const std::string expired =
      std::format("snapshots of {} since the last refresh have expired", relation.name());
  // A history that starts with a compaction has lost its start, though no parent's id may say so.
  if (!after &&
      operation_of(*ancestors_of(*relation.table.metadata, relation.version.snapshot).back()) ==
          "replace") {
    return std::unexpected(expired);
  }
  Changelog changelog;
  try {
    changelog = plan_changelog(relation.table, {.after = after, .last = relation.version});
  } catch (const Error& gap) {
    return std::unexpected(gap.kind() == ErrorKind::NotFound
                               ? expired
                               : std::format("{} was rolled back or replaced", relation.name()));
  }
  const bool only_appends = std::ranges::all_of(
      changelog.snapshots, [](const SnapshotPtr& made) { return operation_of(*made) == "append"; });
  if (!only_appends &&
      std::ranges::any_of(relation.schema().fields, holds_unordered, &Field::type)) {
    return std::unexpected(relation.name() + " has a column that cannot be compared");
  }
  if (costs_more_than_scan(changelog, only_appends)) {
    return std::unexpected(std::format("much of {} was rewritten", relation.name()));
  }
  return SourceChanges{source, after, only_appends};
}

Node SourceChanges::signed_rows(const duckdb::QueryNode& query, const Names& columns) const {
  return Composed("SELECT *, 1 AS sign FROM gained UNION ALL SELECT *, -1 FROM lost")
      .with("changes", changelog_of(*this), changelog_columns(source))
      .with("gained", over_changes(query, source, true), columns)
      .with("lost", over_changes(query, source, false), columns)
      .node();
}

Node SourceChanges::gained_rows(const duckdb::QueryNode& query) const {
  return Composed("FROM gained")
      .with("changes", changelog_of(*this), changelog_columns(source))
      .with("gained", over_changes(query, source, true))
      .node();
}

}  // namespace serac::sql
