#include <algorithm>
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_expression_get.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/planner/planner_extension.hpp>

#include "base/error.h"
#include "base/text.h"
#include "sql/catalog/table_entry.h"
#include "sql/errors.h"
#include "sql/insert/insert.h"
#include "sql/timestamps.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;

/// Nothing if it is no timestamp.
std::optional<bool> is_zoned(const LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::TIMESTAMP_TZ: return true;
    case LogicalTypeId::TIMESTAMP_SEC:
    case LogicalTypeId::TIMESTAMP_MS:
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_NS: return is_timestamptz_ns(type);
    default: return std::nullopt;
  }
}

void check_conversion(const LogicalType& source, const Type& target, const std::string& column);

/// DuckDB's cast would drop a member that the target lacks, and make a missing one NULL.
void check_members(const LogicalType& source, const Type& target, const std::string& column) {
  const auto& members = duckdb::StructType::GetChildTypes(source);
  const duckdb::vector<std::string> names = duckdb_names(target.fields);
  const bool by_position = duckdb::StructType::IsUnnamed(source);
  std::vector<bool> given(names.size());
  for (size_t i = 0; i < members.size(); ++i) {
    const auto is_same = [&](const auto& name) {
      return equals_ignoring_case(name, members[i].first);
    };
    const size_t index = by_position ? i : std::ranges::find_if(names, is_same) - names.begin();
    if (index >= names.size()) {
      fail(ErrorKind::Invalid, "column '{}' has no field '{}'", column, members[i].first);
    }
    given[index] = true;
    check_conversion(members[i].second, target.fields[index].type, column + "." + names[index]);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (!given[i] && target.fields[i].write_default) {
      fail(ErrorKind::Unsupported,
           "the default of '{}.{}' is not filled in inside a struct: give the field a value",
           column, names[i]);
    }
  }
}

void check_conversion(const LogicalType& source, const Type& target, const std::string& column) {
  const LogicalTypeId id = source.id();
  if (is_timestamp(target.id) && is_zoned(source) == !has_zone(target.id)) {
    fail(ErrorKind::Invalid,
         "column '{}' is a {}, and the value is a {}: say which zone is meant with AT TIME ZONE, "
         "or take the session's with an explicit CAST",
         column, target.to_string(), source.ToString());
  }
  if (target.id == TypeId::Struct && id == LogicalTypeId::STRUCT) {
    check_members(source, target, column);
  } else if (target.id == TypeId::List && id == LogicalTypeId::LIST) {
    check_conversion(duckdb::ListType::GetChildType(source), target.fields[0].type, column);
  } else if (target.id == TypeId::List && id == LogicalTypeId::ARRAY) {
    check_conversion(duckdb::ArrayType::GetChildType(source), target.fields[0].type, column);
  } else if (target.id == TypeId::Map && id == LogicalTypeId::MAP) {
    check_conversion(duckdb::MapType::KeyType(source), target.fields[0].type, column);
    check_conversion(duckdb::MapType::ValueType(source), target.fields[1].type, column);
  }
}

/// A cast that the user wrote has a place of its own in the query's text.
void check_implicit_cast(const duckdb::Expression& value, const Field& field) {
  if (value.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST) return;
  const duckdb::Expression& source = *value.Cast<duckdb::BoundCastExpression>().child;
  const duckdb::optional_idx place = value.GetQueryLocation();
  if (!place.IsValid() || place == source.GetQueryLocation()) {
    check_conversion(source.return_type, field.type, field.name);
  }
}

/// In VALUES a subquery has become a column with no place, so any cast of it may be DuckDB's.
void check_subquery_cast(const duckdb::Expression& value, const Field& field) {
  if (value.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CAST) return;
  const duckdb::Expression& source = *value.Cast<duckdb::BoundCastExpression>().child;
  if (source.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF) {
    check_conversion(source.return_type, field.type, field.name);
  }
}

bool holds_timestamp_or_struct(const Field& field) {
  return is_timestamp(field.type.id) || field.type.id == TypeId::Struct ||
         std::ranges::any_of(field.type.fields, holds_timestamp_or_struct);
}

/// DuckDB casts to a column's type in the last projection, or else inside VALUES.
void check_values(const LogicalOperator& rows, size_t index, const Field& field) {
  if (rows.type == LogicalOperatorType::LOGICAL_EXPRESSION_GET) {
    for (const auto& row : rows.Cast<duckdb::LogicalExpressionGet>().expressions) {
      check_implicit_cast(*row[index], field);
      check_subquery_cast(*row[index], field);
    }
  } else if (rows.type == LogicalOperatorType::LOGICAL_GET) {
    // COPY's readers convert by themselves, out of the plan's sight.
    if (!holds_timestamp_or_struct(field)) return;
    fail(ErrorKind::Unsupported,
         "COPY cannot fill column '{}', as it would drop time zones and fields of structs unseen: "
         "use INSERT INTO ... FROM 'file', or serac load",
         field.name);
  } else if (rows.type == LogicalOperatorType::LOGICAL_PROJECTION) {
    const duckdb::Expression& value = *rows.expressions[index];
    check_implicit_cast(value, field);
    if (value.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF &&
        rows.children[0]->type == LogicalOperatorType::LOGICAL_EXPRESSION_GET) {
      check_values(*rows.children[0],
                   value.Cast<duckdb::BoundColumnRefExpression>().binding.column_index, field);
    }
  }
}

void check_insert(const duckdb::LogicalInsert& insert) {
  const Relation& relation = insert.table.Cast<TableEntry>().relation();
  if (insert.return_chunk) fail(ErrorKind::Unsupported, "INSERT ... RETURNING is not supported");
  const std::vector<Field>& fields = relation.schema().fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto& places = insert.column_index_map;
    const duckdb::idx_t index = places.empty() ? i : places[duckdb::PhysicalIndex(i)];
    if (index != duckdb::DConstants::INVALID_INDEX) {
      check_values(*insert.children[0], index, fields[i]);
    }
  }
}

void check_inserts(const LogicalOperator& op) {
  if (op.type == LogicalOperatorType::LOGICAL_INSERT) {
    const auto& insert = op.Cast<duckdb::LogicalInsert>();
    if (insert.table.catalog.GetName() == kDatabaseName) check_insert(insert);
  }
  for (const auto& child : op.children) check_inserts(*child);
}

}  // namespace

void check_conversion(const LogicalType& source, const Field& column) {
  check_conversion(source, column.type, column.name);
}

void register_insert_checks(duckdb::DBConfig& config) {
  duckdb::PlannerExtension extension;
  extension.post_bind_function = [](duckdb::PlannerExtensionInput&,
                                    duckdb::BoundStatement& statement) {
    called_by_duckdb([&] { check_inserts(*statement.plan); });
  };
  duckdb::PlannerExtension::Register(config, std::move(extension));
}

}  // namespace serac::sql
