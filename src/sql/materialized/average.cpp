#include "sql/materialized/average.h"

#include <duckdb/common/types/hugeint.hpp>
#include <duckdb/common/vector_operations/ternary_executor.hpp>
#include <duckdb/function/scalar_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>

#include "base/error.h"
#include "sql/errors.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::Hugeint;

template <typename Real>
double quotient(duckdb::hugeint_t sum, int64_t count, double unit) {
  return static_cast<double>(Hugeint::Cast<Real>(sum) / (static_cast<Real>(count) * unit));
}

void average(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  const duckdb::LogicalType& type = arguments.data[0].GetType();
  if (type.InternalType() != duckdb::PhysicalType::INT128 || !type.IsNumeric()) {
    throw_into_duckdb(Error(ErrorKind::Invalid, "expected a sum of integers or decimals"));
  }
  const int scale = type.IsIntegral() ? 0 : duckdb::DecimalType::GetScale(type);
  const auto unit = Hugeint::Cast<double>(Hugeint::POWERS_OF_TEN[scale]);
  duckdb::TernaryExecutor::Execute<duckdb::hugeint_t, int64_t, bool, double>(
      arguments.data[0], arguments.data[1], arguments.data[2], result, arguments.size(),
      [&](duckdb::hugeint_t sum, int64_t count, bool is_narrow) {
        return is_narrow ? quotient<double>(sum, count, unit)
                         : quotient<long double>(sum, count, unit);
      });
}

}  // namespace

void register_average(duckdb::DatabaseInstance& database) {
  using duckdb::LogicalType;
  duckdb::ExtensionLoader(database, kDatabaseName)
      .RegisterFunction(duckdb::ScalarFunction(
          kAverageFunction, {LogicalType::ANY, LogicalType::BIGINT, LogicalType::BOOLEAN},
          LogicalType::DOUBLE, average));
}

}  // namespace serac::sql
