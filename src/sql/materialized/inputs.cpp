#include "sql/materialized/inputs.h"

#include <algorithm>
#include <array>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/common/crypto/md5.hpp>
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <format>

#include "base/lexer.h"
#include "base/text.h"
#include "sql/scan/scan_function.h"

namespace serac::sql {
namespace {

using namespace std::string_view_literals;

/// DuckDB calls these consistent, though they read the clock or the session.
constexpr std::array kUnstableFunctions{"age"sv, "current_localtime"sv, "current_localtimestamp"sv,
                                        "current_setting"sv, "getvariable"sv};
/// Table functions whose rows follow from their arguments.
constexpr std::array kPureTableFunctions{"range"sv,  "generate_series"sv, "unnest"sv,
                                         "repeat"sv, "json_each"sv,       "json_tree"sv};

bool is_stable(const duckdb::ScalarFunctionCatalogEntry& entry) {
  return !std::ranges::contains(kUnstableFunctions, entry.name) &&
         std::ranges::all_of(entry.functions.functions, [](const duckdb::ScalarFunction& overload) {
           return overload.GetStability() == duckdb::FunctionStability::CONSISTENT;
         });
}

void note_untracked(Inputs& inputs, std::string what) {
  if (inputs.untracked.empty()) inputs.untracked = std::move(what);
}

/// Look-ups show what a plan does not: views, macros, and calls that became constants.
void note_lookup(Inputs& inputs, duckdb::CatalogEntry& entry) {
  using Kind = duckdb::CatalogType;
  if (entry.type == Kind::VIEW_ENTRY) {
    const TableId id{split(entry.ParentSchema().name, '.'), entry.name};
    inputs.views[id.to_string()] =
        digest_of(entry.Cast<duckdb::ViewCatalogEntry>().GetQuery().ToString());
  } else if (entry.type == Kind::MACRO_ENTRY || entry.type == Kind::TABLE_MACRO_ENTRY) {
    if (!entry.internal) note_untracked(inputs, std::format("the macro {}()", entry.name));
  } else if (entry.type == Kind::SCALAR_FUNCTION_ENTRY &&
             !is_stable(entry.Cast<duckdb::ScalarFunctionCatalogEntry>())) {
    note_untracked(inputs, entry.name + "()");
  }
}

void note_scan(Inputs& inputs, const duckdb::LogicalGet& get) {
  const std::string& function = get.function.name;
  if (std::ranges::contains(kPureTableFunctions, function)) return;
  const auto* scan = function == kScanFunctionName ? &get.bind_data->Cast<ScanData>() : nullptr;
  if (scan == nullptr || scan->entry == nullptr) return note_untracked(inputs, function + "()");
  if (scan->relation.is_metadata()) return note_untracked(inputs, scan->relation.name());
  Source& source = inputs.sources.emplace_back(scan->relation);
  for (const duckdb::ColumnIndex& column : get.GetColumnIds()) {
    if (!column.IsVirtualColumn()) {
      source.column_places.push_back(column.GetPrimaryIndex());
    } else if (!column.IsEmptyColumn()) {
      note_untracked(inputs, "a metadata column of " + scan->relation.name());
    }
  }
}

void note_plan(Inputs& inputs, const duckdb::LogicalOperator& op) {
  using Kind = duckdb::LogicalOperatorType;
  if (op.type == Kind::LOGICAL_GET) note_scan(inputs, op.Cast<duckdb::LogicalGet>());
  if (op.type == Kind::LOGICAL_SAMPLE) note_untracked(inputs, "a sample");
  for (const auto& child : op.children) note_plan(inputs, *child);
}

}  // namespace

std::string Source::column_digest() const {
  std::string text;
  for (const size_t place : column_places) {
    const Field& field = relation.schema().fields[place];
    text += std::format(",{} {}", quote_name_if_needed(field.name), field.type.to_string());
    append_field_ids(text, field);
  }
  return digest_of(text);
}

Inputs inputs_of(Engine& engine, const duckdb::QueryNode& query) {
  Inputs inputs;
  inspect_query(
      engine, query,
      [&](duckdb::BoundStatement& bound) {
        inputs.columns = {bound.names, bound.types};
        note_plan(inputs, *bound.plan);
      },
      [&](duckdb::CatalogEntry& entry) { note_lookup(inputs, entry); });
  return inputs;
}

void append_field_ids(std::string& text, const Field& field) {
  text += std::format(" {}", field.id);
  for (const Field& member : field.type.fields) append_field_ids(text, member);
}

std::string digest_of(const std::string& text) {
  duckdb::MD5Context md5;
  md5.Add(text);
  return md5.FinishHex();
}

}  // namespace serac::sql
