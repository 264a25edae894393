#include "sql/views/query_binding.h"

#include <duckdb/main/client_context.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/planner/binder.hpp>

#include "sql/engine.h"
#include "sql/errors.h"
#include "sql/single_use_inputs.h"

namespace serac::sql {

void inspect_query(Engine& engine, const duckdb::QueryNode& query,
                   const std::function<void(duckdb::BoundStatement&)>& on_plan,
                   const std::function<void(duckdb::CatalogEntry&)>& on_lookup) {
  duckdb::SelectStatement statement;
  statement.node = query.Copy();
  calling_duckdb([&] {
    engine.context().RunFunctionInTransaction([&] {
      const auto binder = duckdb::Binder::CreateBinder(engine.context());
      if (on_lookup) binder->SetCatalogLookupCallback(on_lookup);
      duckdb::BoundStatement bound = binder->Bind(static_cast<duckdb::SQLStatement&>(statement));
      called_by_duckdb([&] {
        refuse_pipes(*bound.plan);
        on_plan(bound);
      });
    });
  });
}

}  // namespace serac::sql
