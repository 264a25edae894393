#include "sql/single_use_inputs.h"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner_extension.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <system_error>

#include "base/error.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using Visit = std::function<void(const std::string& path, std::filesystem::file_status status)>;

void for_each_input(const duckdb::LogicalOperator& op, const Visit& visit) {
  for (const auto& child : op.children) for_each_input(*child, visit);
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return;
  const auto* files =
      dynamic_cast<const duckdb::MultiFileBindData*>(op.Cast<duckdb::LogicalGet>().bind_data.get());
  if (!files || !files->file_list) return;
  for (const duckdb::OpenFileInfo& file : files->file_list->GetAllFiles()) {
    std::error_code unknown;
    visit(file.path, std::filesystem::status(file.path, unknown));
  }
}

}  // namespace

void refuse_pipes(const duckdb::LogicalOperator& plan) {
  for_each_input(plan, [](const std::string& path, std::filesystem::file_status status) {
    if (!std::filesystem::is_other(status)) return;
    fail(ErrorKind::Unsupported,
         "'{}' can be read only once, and this statement reads it twice: create the table and then "
         "INSERT, or use serac load",
         path);
  });
}

void register_single_use_inputs(duckdb::DBConfig& config) {
  duckdb::PlannerExtension extension;
  extension.post_bind_function = [](duckdb::PlannerExtensionInput& input,
                                    duckdb::BoundStatement& statement) {
    Warehouse& warehouse = warehouse_of(input.context);
    if (!warehouse.tables.is_changing()) return;
    // A name that only DuckDB can resolve is not known to be a plain file either.
    for_each_input(*statement.plan,
                   [&](const std::string& path, std::filesystem::file_status status) {
                     if (!std::filesystem::is_regular_file(status))
                       warehouse.single_use_input = path;
                   });
  };
  duckdb::PlannerExtension::Register(config, std::move(extension));
}

}  // namespace serac::sql
