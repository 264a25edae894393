#include "sql/variant/json_guard.h"

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "base/error.h"
#include "base/json_depth.h"
#include "sql/errors.h"
#include "sql/warehouse.h"
#include "variant/view.h"

namespace serac::sql {
namespace {

void refuse_deep_json(duckdb::DataChunk& arguments) {
  for (duckdb::Vector& argument : arguments.data) {
    if (argument.GetType().InternalType() != duckdb::PhysicalType::VARCHAR) continue;
    duckdb::UnifiedVectorFormat values;
    argument.ToUnifiedFormat(arguments.size(), values);
    const auto* texts = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(values);
    for (duckdb::idx_t row = 0; row < arguments.size(); ++row) {
      const duckdb::idx_t at = values.sel->get_index(row);
      if (!values.validity.RowIsValid(at) || texts[at].GetSize() <= kMaxVariantDepth) continue;
      if (nests_deeper({texts[at].GetData(), texts[at].GetSize()}, kMaxVariantDepth)) {
        fail(ErrorKind::Invalid, "the JSON is nested beyond the limit of {} levels",
             kMaxVariantDepth);
      }
    }
  }
}

}  // namespace

void guard_json_functions(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, kDatabaseName);
  for (const char* name : {"json_structure", "json_contains", "json_merge_patch", "json_pretty"}) {
    for (duckdb::ScalarFunction& overload : loader.GetFunction(name).functions.functions) {
      overload.SetFunctionCallback(
          [run = overload.GetFunctionCallback()](
              duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& out) {
            called_by_duckdb([&] { refuse_deep_json(arguments); });
            run(arguments, state, out);
          });
    }
  }
}

}  // namespace serac::sql
