#include "sql/modify/change_statement.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/extension_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/merge_into_statement.hpp>
#include <duckdb/parser/statement/prepare_statement.hpp>
#include <duckdb/parser/statement/update_statement.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/operator/logical_explain.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner_extension.hpp>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/lexer.h"
#include "base/text.h"
#include "sql/catalog/table_entry.h"
#include "sql/errors.h"
#include "sql/modify/partition_clause.h"
#include "sql/modify/row_binder.h"
#include "sql/modify/row_query.h"
#include "sql/syntax/dialect.h"

namespace serac::sql {
namespace {

using duckdb::BoundStatement;
using duckdb::ClientContext;
using duckdb::SQLStatement;
using duckdb::StatementType;

struct RealStatement : duckdb::TableFunctionInfo {
  duckdb::unique_ptr<SQLStatement> statement;
  std::optional<InsertClause> clause;
};

struct StandInData : duckdb::ParserExtensionParseData {
  explicit StandInData(duckdb::shared_ptr<RealStatement> statement) : real(std::move(statement)) {}

  duckdb::unique_ptr<ParserExtensionParseData> Copy() const override {
    return duckdb::make_uniq<StandInData>(real);
  }
  std::string ToString() const override { return real->statement->ToString(); }

  duckdb::shared_ptr<RealStatement> real;
};

/// Plans a scan of a function that never runs, and only carries the real statement.
duckdb::ParserExtension stand_in_planner() {
  duckdb::ParserExtension extension;
  extension.plan_function = [](duckdb::ParserExtensionInfo*, ClientContext&,
                               duckdb::unique_ptr<duckdb::ParserExtensionParseData> data) {
    const auto bind = [](ClientContext&, duckdb::TableFunctionBindInput&,
                         duckdb::vector<duckdb::LogicalType>& types,
                         duckdb::vector<std::string>& names) {
      types.emplace_back(duckdb::LogicalType::BIGINT);
      names.emplace_back("Count");
      return duckdb::unique_ptr<duckdb::FunctionData>();
    };
    duckdb::ParserExtensionPlanResult result;
    result.function = duckdb::TableFunction("change", {}, nullptr, bind);
    result.function.function_info = static_cast<StandInData&>(*data).real;
    return result;
  };
  return extension;
}

class StandIn : public duckdb::ExtensionStatement {
 public:
  explicit StandIn(const duckdb::shared_ptr<RealStatement>& real)
      : ExtensionStatement(stand_in_planner(), duckdb::make_uniq<StandInData>(real)), real_(real) {
    query = real->statement->query;
    named_param_map = real->statement->named_param_map;
  }

  /// The base's would lose the parameters.
  duckdb::unique_ptr<SQLStatement> Copy() const override {
    return duckdb::make_uniq<StandIn>(real_);
  }

 private:
  duckdb::shared_ptr<RealStatement> real_;
};

void put_stand_in(duckdb::unique_ptr<SQLStatement>& statement, std::optional<InsertClause> clause) {
  switch (statement->type) {
    case StatementType::EXPLAIN_STATEMENT:
      return put_stand_in(statement->Cast<duckdb::ExplainStatement>().stmt, std::move(clause));
    case StatementType::PREPARE_STATEMENT:
      return put_stand_in(statement->Cast<duckdb::PrepareStatement>().statement, std::move(clause));
    case StatementType::INSERT_STATEMENT:
      if (!clause && !statement->Cast<duckdb::InsertStatement>().on_conflict_info) return;
      break;
    case StatementType::DELETE_STATEMENT:
    case StatementType::UPDATE_STATEMENT:
    case StatementType::MERGE_INTO_STATEMENT: break;
    default:
      if (clause) fail(ErrorKind::Invalid, "OVERWRITE and PARTITION belong to an INSERT statement");
      return;
  }
  const auto real = duckdb::make_shared_ptr<RealStatement>();
  real->statement = std::move(statement);
  real->clause = std::move(clause);
  statement = duckdb::make_uniq<StandIn>(real);
}

/// Null if the name is of one of DuckDB's own tables, or of nothing.
TableEntry* iceberg_table(ClientContext& context, std::string catalog, std::string schema,
                          const std::string& name) {
  duckdb::Binder::BindSchemaOrCatalog(context, catalog, schema);
  const duckdb::EntryLookupInfo lookup(duckdb::CatalogType::TABLE_ENTRY, name);
  auto entry = duckdb::Catalog::GetEntry(context, catalog, schema, lookup,
                                         duckdb::OnEntryNotFound::RETURN_NULL);
  return dynamic_cast<TableEntry*>(entry.get());
}

/// DuckDB's own tables take only a column's bare name after SET.
void refuse_qualified_names(const duckdb::UpdateSetInfo* assignments) {
  if (!assignments) return;
  for (const std::string& name : assignments->columns) {
    if (!name.contains(kPathSeparator)) continue;
    fail(ErrorKind::Unsupported, "only an Iceberg table takes a name such as {} after SET",
         dotted_name(split(name, kPathSeparator)));
  }
}

BoundStatement bind_in_duckdb(duckdb::Binder& binder, SQLStatement& statement) {
  if (statement.type == StatementType::UPDATE_STATEMENT) {
    refuse_qualified_names(statement.Cast<duckdb::UpdateStatement>().set_info.get());
  } else if (statement.type == StatementType::MERGE_INTO_STATEMENT) {
    for (const auto& [when, clauses] : statement.Cast<duckdb::MergeIntoStatement>().actions) {
      for (const auto& clause : clauses) refuse_qualified_names(clause->update_info.get());
    }
  }
  return binder.Bind(statement);
}

BoundStatement bind_real(duckdb::Binder& parent, const RealStatement& real) {
  ClientContext& context = parent.context;
  const auto binder = duckdb::Binder::CreateBinder(context, &parent);
  binder->SetAlwaysRequireRebind();
  const duckdb::unique_ptr<SQLStatement> statement = real.statement->Copy();
  if (statement->type != StatementType::INSERT_STATEMENT) {
    const duckdb::BaseTableRef& name = target_of(*statement);
    TableEntry* table =
        iceberg_table(context, name.catalog_name, name.schema_name, name.table_name);
    return table ? bind_row_change(*binder, *statement, *table)
                 : bind_in_duckdb(*binder, *statement);
  }
  auto& insert = statement->Cast<duckdb::InsertStatement>();
  const TableEntry* table = iceberg_table(context, insert.catalog, insert.schema, insert.table);
  if (table && insert.on_conflict_info) {
    fail(ErrorKind::Unsupported,
         "an Iceberg table enforces no key, so it has no ON CONFLICT, OR REPLACE or OR IGNORE: use "
         "MERGE INTO");
  }
  if (table) return bind_insert_clause(*binder, insert, *table, real.clause.value());
  BoundStatement bound = binder->Bind(*statement);
  if (real.clause) {
    fail(ErrorKind::Unsupported,
         "OVERWRITE and PARTITION are for Iceberg tables, and {} is not one", insert.table);
  }
  return bound;
}

const RealStatement* real_statement_of(const duckdb::LogicalOperator& op) {
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return nullptr;
  return dynamic_cast<const RealStatement*>(
      op.Cast<duckdb::LogicalGet>().function.function_info.get());
}

void replace_stand_in(duckdb::Binder& binder, BoundStatement& statement) {
  if (const RealStatement* real = real_statement_of(*statement.plan)) {
    statement = bind_real(binder, *real);
  } else if (statement.plan->type == duckdb::LogicalOperatorType::LOGICAL_EXPLAIN) {
    auto& explain = statement.plan->Cast<duckdb::LogicalExplain>();
    const RealStatement* explained = real_statement_of(*explain.children[0]);
    if (!explained) return;
    explain.children[0] = bind_real(binder, *explained).plan;
    explain.logical_plan_unopt = explain.children[0]->ToString(explain.explain_format);
    binder.GetStatementProperties().return_type = duckdb::StatementReturnType::QUERY_RESULT;
  }
}

}  // namespace

std::unique_ptr<SQLStatement> with_stand_in(std::unique_ptr<SQLStatement> statement,
                                            std::optional<InsertClause> clause) {
  duckdb::unique_ptr<SQLStatement> result(statement.release());
  put_stand_in(result, std::move(clause));
  return std::unique_ptr<SQLStatement>(result.release());
}

void register_change_statements(duckdb::DBConfig& config) {
  duckdb::PlannerExtension extension;
  extension.post_bind_function = [](duckdb::PlannerExtensionInput& input,
                                    BoundStatement& statement) {
    called_by_duckdb([&] { replace_stand_in(input.binder, statement); });
  };
  duckdb::PlannerExtension::Register(config, std::move(extension));
}

}  // namespace serac::sql
