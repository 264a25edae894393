#include "sql/single_use_inputs.h"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner_extension.hpp>
#include <filesystem>
#include <system_error>

#include "sql/warehouse.h"

namespace serac::sql {
namespace {

void find_inputs(Warehouse& warehouse, const duckdb::LogicalOperator& op) {
  for (const auto& child : op.children) find_inputs(warehouse, *child);
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return;
  const auto* files = dynamic_cast<const duckdb::MultiFileBindData*>(
      op.Cast<duckdb::LogicalGet>().bind_data.get());
  if (!files || !files->file_list) return;
  for (const duckdb::OpenFileInfo& file : files->file_list->GetAllFiles()) {
    // A name that only DuckDB can resolve is not known to be a plain file.
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(file.path, unknown)) {
      warehouse.single_use_input = file.path;
    }
  }
}

}  // namespace

void register_single_use_inputs(duckdb::DBConfig& config) {
  duckdb::PlannerExtension extension;
  extension.post_bind_function = [](duckdb::PlannerExtensionInput& input,
                                    duckdb::BoundStatement& statement) {
    Warehouse& warehouse = warehouse_of(input.context);
    if (warehouse.tables.is_changing()) find_inputs(warehouse, *statement.plan);
  };
  duckdb::PlannerExtension::Register(config, std::move(extension));
}

}  // namespace serac::sql
