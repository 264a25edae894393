#include "sql/scan/alike_columns.h"

#include <duckdb/main/config.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner_extension.hpp>

#include "sql/errors.h"
#include "sql/types.h"

namespace serac::sql {
namespace {

/// Of the scan's column at that place. It lies beyond the ids of metadata columns.
duckdb::column_t reserved_id(size_t place) {
  return duckdb::VIRTUAL_COLUMN_START + (duckdb::column_t{1} << 32) + place;
}

void refuse_reserved_names(const duckdb::LogicalOperator& op) {
  for (const auto& child : op.children) refuse_reserved_names(*child);
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return;
  const auto& get = op.Cast<duckdb::LogicalGet>();
  for (const duckdb::ColumnIndex& column : get.GetColumnIds()) {
    if (!column.HasPrimaryIndex()) continue;
    const duckdb::column_t id = column.GetPrimaryIndex();
    if (id < reserved_id(0) || id >= reserved_id(get.names.size())) continue;
    std::vector<std::string> own(get.names.size());
    for (size_t place = 0; place < own.size(); ++place) {
      const auto reserved = get.virtual_columns.find(reserved_id(place));
      if (reserved != get.virtual_columns.end()) own[place] = reserved->second.name;
    }
    refuse_bare_name(own[id - reserved_id(0)], own, get.names);
  }
}

}  // namespace

void reserve_alike_names(std::span<const Field> fields, duckdb::virtual_column_map_t& columns) {
  const duckdb::vector<std::string> names = duckdb_names(fields);
  for (size_t place = 0; place < fields.size(); ++place) {
    if (names[place] == fields[place].name || is_added_column(fields[place])) continue;
    // NULL fits every function, so no error about types comes first.
    columns.emplace(reserved_id(place),
                    duckdb::TableColumn(fields[place].name, duckdb::LogicalType::SQLNULL));
  }
}

void register_alike_names_check(duckdb::DBConfig& config) {
  duckdb::PlannerExtension extension;
  extension.post_bind_function = [](duckdb::PlannerExtensionInput&,
                                    duckdb::BoundStatement& statement) {
    if (statement.plan) called_by_duckdb([&] { refuse_reserved_names(*statement.plan); });
  };
  duckdb::PlannerExtension::Register(config, std::move(extension));
}

}  // namespace serac::sql
