#include "sql/spatial.h"

#include <duckdb/common/types/geometry_crs.hpp>
#include <duckdb/function/scalar_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <format>

#include "spatial/box.h"
#include "spec/schema.h"
#include "sql/errors.h"

namespace serac::sql {
namespace {

void test_boxes(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  const TypeId type = spatial_to_iceberg(arguments.data[0].GetType()).id;
  const bool is_constant = arguments.AllConstant();
  const duckdb::idx_t count = is_constant ? 1 : arguments.size();
  const auto columns = arguments.ToUnifiedFormat();
  const std::span<const duckdb::UnifiedVectorFormat> inputs(columns.get(), arguments.ColumnCount());
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  called_by_duckdb([&] {
    for (duckdb::idx_t row = 0; row < count; ++row) {
      const auto is_null = [&](const duckdb::UnifiedVectorFormat& input) {
        return !input.validity.RowIsValid(input.sel->get_index(row));
      };
      if (std::ranges::any_of(inputs, is_null)) {
        duckdb::FlatVector::SetNull(result, row, true);
        continue;
      }
      const auto edge = [&](size_t place) {
        return inputs[place].GetData<double>()[inputs[place].sel->get_index(row)];
      };
      const Box box{edge(1), edge(2), edge(3), edge(4)};
      check_box(type, box);
      const auto& wkb = inputs[0].GetData<duckdb::string_t>()[inputs[0].sel->get_index(row)];
      duckdb::FlatVector::GetData<bool>(result)[row] =
          shape_meets(type, {wkb.GetData(), wkb.GetSize()}, box);
    }
  });
  if (is_constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

/// Keeps the shape's CRS, which tells a geography.
duckdb::unique_ptr<duckdb::FunctionData> bind_box_test(
    duckdb::ClientContext&, duckdb::ScalarFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  const duckdb::LogicalType& type = arguments[0]->return_type;
  if (type.id() == duckdb::LogicalTypeId::GEOMETRY) function.arguments[0] = type;
  return nullptr;
}

}  // namespace

duckdb::LogicalType spatial_to_duckdb(const Type& type) {
  const std::string crs = crs_of(type);
  return duckdb::LogicalType::GEOMETRY(
      type.id == TypeId::Geography ? std::format("{}, {}", crs, edges_of(type)) : crs);
}

Type spatial_to_iceberg(const duckdb::LogicalType& type) {
  if (!duckdb::GeoType::HasCRS(type)) return {TypeId::Geometry};
  const std::string& label = duckdb::GeoType::GetCRS(type).GetIdentifier();
  for (const std::string_view edges : kEdgeAlgorithms) {
    if (!label.ends_with(std::format(", {}", edges))) continue;
    return spatial_type(TypeId::Geography, label.substr(0, label.rfind(',')), edges);
  }
  return spatial_type(TypeId::Geometry, label);
}

void register_box_test(duckdb::DatabaseInstance& database) {
  const duckdb::LogicalType edge = duckdb::LogicalType::DOUBLE;
  duckdb::ScalarFunction function(kBoxTestName,
                                  {duckdb::LogicalType::GEOMETRY(), edge, edge, edge, edge},
                                  duckdb::LogicalType::BOOLEAN, test_boxes, bind_box_test);
  function.SetFallible();
  duckdb::ExtensionLoader(database, "serac").RegisterFunction(std::move(function));
}

}  // namespace serac::sql
