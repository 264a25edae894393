#include "sql/scan/scan_function.h"

#include <algorithm>
#include <cmath>
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "base/error.h"
#include "base/text.h"
#include "catalog/metadata_files.h"
#include "scan/metadata_columns.h"
#include "sql/errors.h"
#include "sql/scan/alike_columns.h"
#include "sql/scan/estimates.h"
#include "sql/scan/filters.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::LogicalType;

TableVersion version_named(const TableMetadata& metadata, const duckdb::Value& value) {
  const std::string text = value.ToString();
  const std::optional<int64_t> id = parse_integer(text);
  if (value.type().IsNumeric() && !id) {
    fail(ErrorKind::Invalid, "{} is not a snapshot id", text);
  }
  // As in Spark, an id wins over a ref of the same name.
  const bool is_id = id && (metadata.find_snapshot(*id) || !metadata.refs.contains(text));
  return is_id ? version_by_id(metadata, *id) : version_by_ref(metadata, text);
}

int64_t epoch_ms(ClientContext& context, const duckdb::Value& value) {
  if (value.type().IsNumeric()) {
    constexpr double kSecondsUntilYear10000 = 253'402'300'800;
    if (!(std::abs(value.GetValue<double>()) < kSecondsUntilYear10000)) {
      fail(ErrorKind::Invalid,
           "{} is not a time in seconds since 1970; use epoch_ms() for milliseconds, and VERSION "
           "AS OF for a snapshot's id",
           value.ToString());
    }
    const auto millis = value.DefaultCastAs(LogicalType::DECIMAL(18, 3));
    return millis.GetValueUnsafe<int64_t>();
  }
  duckdb::Value instant;
  std::string error;
  if (!value.TryCastAs(context, LogicalType::TIMESTAMP_TZ, instant, &error) || instant.IsNull()) {
    fail(ErrorKind::Invalid, "'{}' is not a timestamp", value.ToString());
  }
  return floor_div(instant.GetValueUnsafe<int64_t>(), 1000);
}

duckdb::unique_ptr<FunctionData> bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                      duckdb::vector<LogicalType>& types,
                                      duckdb::vector<std::string>& names) {
  return called_by_duckdb([&] {
    if (input.inputs[0].IsNull()) fail(ErrorKind::Invalid, "iceberg_scan needs a location");
    if (input.named_parameters.size() > 1) {
      fail(ErrorKind::Invalid, "iceberg_scan takes either version or as_of");
    }
    Relation relation{.table = open_static_table(warehouse_of(context).catalog->context(),
                                                 duckdb::StringValue::Get(input.inputs[0]))};
    const TableMetadata& metadata = *relation.table.metadata;
    relation.version = current_version(metadata);
    for (const auto& [name, value] : input.named_parameters) {
      const bool by_version = equals_ignoring_case(name, "version");
      relation.version = version_at(context, metadata, by_version ? "VERSION" : "TIMESTAMP", value);
    }
    names = duckdb_names(relation.schema().fields);
    for (const Field& field : relation.schema().fields) types.push_back(to_duckdb(field.type));
    return duckdb::make_uniq<ScanData>(warehouse_of(context), std::move(relation), nullptr);
  });
}

/// DuckDB runs a correlated subquery for all keys, not only the wanted ones, unless it sees a
/// filter.
void show_filtering(duckdb::LogicalGet& get) {
  if (get.GetColumnIds().empty() || !get.table_filters.filters.empty()) return;
  get.table_filters.PushFilter(
      duckdb::ColumnIndex(get.GetColumnIds()[0].GetPrimaryIndex()),
      duckdb::make_uniq<duckdb::OptionalFilter>(duckdb::make_uniq<duckdb::ExpressionFilter>(
          duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(true)))));
}

void push_filters(ClientContext& context, duckdb::LogicalGet& get, FunctionData* data,
                  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters) {
  auto& scan = data->Cast<ScanData>();
  if (scan.relation.is_metadata()) return;
  const ColumnOf column_of = [&](const duckdb::Expression& expression) {
    return referenced_column(get, scan.relation.schema().fields, expression);
  };
  called_by_duckdb([&] {
    std::erase_if(filters, [&](const duckdb::unique_ptr<duckdb::Expression>& filter) {
      TranslatedFilter translated = translate_filter(*filter, column_of, zone_margin(context));
      scan.filter = conjunction({std::move(scan.filter), std::move(translated.expr)});
      if (translated.is_exact) scan.filter_texts.push_back(filter->ToString());
      return translated.is_exact;
    });
  });
  scan.summary.reset();
  if (scan.is_correlated && filters.empty() && scan.filter.op != Op::True) show_filtering(get);
}

duckdb::InsertionOrderPreservingMap<std::string> describe(
    duckdb::TableFunctionToStringInput& input) {
  const auto& scan = input.bind_data->Cast<ScanData>();
  duckdb::InsertionOrderPreservingMap<std::string> lines;
  lines["Table"] = scan.relation.name();
  if (!scan.filter_texts.empty()) lines["Pushed Filters"] = join(scan.filter_texts, "\n");
  return lines;
}

void serialize(duckdb::Serializer& serializer, const duckdb::optional_ptr<FunctionData> data,
               const duckdb::TableFunction&) {
  const auto& scan = data->Cast<ScanData>();
  auto& known = scan.warehouse->statement.serialized_scans;
  const auto index = static_cast<duckdb::idx_t>(
      std::ranges::find_if(known, [&](const auto& other) { return scan.Equals(*other); }) -
      known.begin());
  if (index == known.size()) known.push_back(std::make_shared<ScanData>(scan));
  serializer.WriteProperty(100, "scan", index);
}

duckdb::unique_ptr<FunctionData> deserialize(duckdb::Deserializer& deserializer,
                                             duckdb::TableFunction&) {
  const auto index = deserializer.ReadProperty<duckdb::idx_t>(100, "scan");
  return warehouse_of(deserializer.Get<ClientContext&>())
      .statement.serialized_scans.at(index)
      ->Copy();
}

}  // namespace

ScanData* plain_scan(duckdb::LogicalOperator& op) {
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return nullptr;
  auto& get = op.Cast<duckdb::LogicalGet>();
  if (get.function.name != kScanFunctionName) return nullptr;
  auto& scan = get.bind_data->Cast<ScanData>();
  return scan.relation.is_metadata() || scan.reads_target() ? nullptr : &scan;
}

const Field* referenced_column(const duckdb::LogicalGet& get, std::span<const Field> fields,
                               const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return nullptr;
  const auto& reference = expression.Cast<duckdb::BoundColumnRefExpression>();
  if (reference.depth > 0 || reference.binding.table_index != get.table_index) return nullptr;
  const duckdb::idx_t index = get.GetColumnIds()[reference.binding.column_index].GetPrimaryIndex();
  return index < fields.size() ? &fields[index] : nullptr;
}

std::string Relation::name() const {
  const std::string table_name = table.id.space.empty() ? table.id.name : table.id.to_string();
  return is_metadata() ? table_name + "." + metadata_table : table_name;
}

std::vector<Field> Relation::metadata_fields() const {
  return is_metadata() ? std::vector<Field>() : metadata_columns(*table.metadata);
}

std::vector<std::string> Relation::metadata_names() const {
  std::vector<Field> alike;
  for (const Field& field : schema().fields) {
    if (field.name.starts_with('_')) alike.push_back(field);
  }
  const auto own = std::ssize(alike);
  for (Field& field : metadata_fields()) alike.push_back(std::move(field));
  const duckdb::vector<std::string> names = duckdb_names(alike);
  return {names.begin() + own, names.end()};
}

duckdb::virtual_column_map_t Relation::virtual_columns() const {
  const std::vector<Field> fields = metadata_fields();
  const std::vector<std::string> names = metadata_names();
  duckdb::virtual_column_map_t columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    columns.emplace(duckdb::VIRTUAL_COLUMN_START + i,
                    duckdb::TableColumn(names[i], to_duckdb(fields[i].type)));
  }
  reserve_alike_names(schema().fields, columns);
  return columns;
}

TableVersion version_at(ClientContext& context, const TableMetadata& metadata,
                        std::string_view unit, const duckdb::Value& value) {
  if (value.IsNull()) fail(ErrorKind::Invalid, "{} AS OF cannot be NULL", unit);
  return unit == "VERSION" ? version_named(metadata, value)
                           : version_as_of(metadata, epoch_ms(context, value));
}

duckdb::unique_ptr<FunctionData> ScanData::Copy() const {
  return duckdb::make_uniq<ScanData>(*this);
}

bool ScanData::Equals(const FunctionData& other) const {
  const auto& that = other.Cast<ScanData>();
  return relation.table.metadata == that.relation.table.metadata &&
         relation.version.snapshot == that.relation.version.snapshot &&
         relation.version.schema == that.relation.version.schema &&
         relation.metadata_table == that.relation.metadata_table && filter == that.filter;
}

ScanSource ScanData::source() const {
  return {.table = relation.table,
          .version = relation.version,
          .filter = filter,
          .stop = warehouse->stop};
}

bool ScanData::reads_target() const {
  const std::optional<Relation>& target = warehouse->statement.target;
  return target && !relation.is_metadata() && relation.table.metadata == target->table.metadata &&
         relation.version.snapshot == target->version.snapshot &&
         relation.version.schema == target->version.schema;
}

duckdb::TableFunction scan_function() {
  duckdb::TableFunction function(kScanFunctionName, {LogicalType::VARCHAR}, nullptr, bind);
  function.named_parameters["version"] = LogicalType::ANY;
  function.named_parameters["as_of"] = LogicalType::ANY;
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.filter_prune = true;
  function.pushdown_complex_filter = push_filters;
  function.to_string = describe;
  function.serialize = serialize;
  function.deserialize = deserialize;
  function.get_bind_info = [](const duckdb::optional_ptr<FunctionData> data) {
    duckdb::TableCatalogEntry* entry = data->Cast<ScanData>().entry;
    return entry ? duckdb::BindInfo(*entry) : duckdb::BindInfo(duckdb::ScanType::EXTERNAL);
  };
  // The empty column lets a query that names no column read none.
  function.get_virtual_columns = [](ClientContext&, duckdb::optional_ptr<FunctionData> data) {
    duckdb::virtual_column_map_t columns =
        called_by_duckdb([&] { return data->Cast<ScanData>().relation.virtual_columns(); });
    columns.emplace(duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", LogicalType::BOOLEAN));
    return columns;
  };
  add_scan_estimates(function);
  add_scan_execution(function);
  return function;
}

}  // namespace serac::sql
