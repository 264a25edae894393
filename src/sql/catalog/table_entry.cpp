#include "sql/catalog/table_entry.h"

#include <arrow/array/array_base.h>

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>
#include <duckdb/storage/table_storage_info.hpp>

#include "base/properties.h"
#include "base/text.h"
#include "datafile/arrow_values.h"
#include "sql/errors.h"
#include "sql/scan/arrow_to_vector.h"
#include "sql/scan/scan_function.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

duckdb::ColumnDefinition column_of(const Field& field, std::string name) {
  duckdb::ColumnDefinition column(std::move(name), to_duckdb(field.type));
  if (!field.doc.empty()) column.SetComment(field.doc);
  if (field.write_default && !is_unordered(field.type.id)) {
    column.SetDefaultValue(duckdb::make_uniq<duckdb::ConstantExpression>(default_value(field)));
  }
  return column;
}

}  // namespace

duckdb::Value default_value(const Field& field) {
  if (!field.write_default || is_unordered(field.type.id))
    return duckdb::Value(to_duckdb(field.type));
  duckdb::Vector value(to_duckdb(field.type), 1);
  ArrowToVector(field.type, field.type)
      .convert(repeat_default(field, &Field::write_default, 1)->data(), 0, 1, value);
  return value.GetValue(0);
}

std::unique_ptr<TableEntry> TableEntry::make(duckdb::SchemaCatalogEntry& schema, std::string name,
                                             Relation relation) {
  duckdb::CreateTableInfo info(schema, std::move(name));
  const std::vector<Field>& fields = relation.schema().fields;
  duckdb::vector<std::string> names = duckdb_names(fields);
  for (size_t i = 0; i < fields.size(); ++i) {
    info.columns.AddColumn(column_of(fields[i], std::move(names[i])));
    if (fields[i].required) {
      info.constraints.push_back(
          duckdb::make_uniq<duckdb::NotNullConstraint>(duckdb::LogicalIndex(i)));
    }
  }
  if (const auto comment = find_property(relation.table.metadata->properties, "comment")) {
    info.comment = std::string(*comment);
  }
  return std::make_unique<TableEntry>(schema, info, std::move(relation));
}

TableEntry::TableEntry(duckdb::SchemaCatalogEntry& parent, duckdb::CreateTableInfo& info,
                       Relation relation)
    : TableCatalogEntry(parent.catalog, parent, info), relation_(std::move(relation)) {}

duckdb::TableFunction TableEntry::GetScanFunction(duckdb::ClientContext& context,
                                                  duckdb::unique_ptr<duckdb::FunctionData>& data) {
  data = duckdb::make_uniq<ScanData>(warehouse_of(context), relation_, this);
  return scan_function();
}

duckdb::unique_ptr<duckdb::BaseStatistics> TableEntry::GetStatistics(duckdb::ClientContext&,
                                                                     duckdb::column_t) {
  return nullptr;
}

duckdb::TableStorageInfo TableEntry::GetStorageInfo(duckdb::ClientContext&) {
  duckdb::TableStorageInfo info;
  const SnapshotPtr& snapshot = relation_.version.snapshot;
  const std::optional<int64_t> rows =
      snapshot ? parse_integer(find_property(snapshot->summary, "total-records").value_or("")) : 0;
  if (rows >= 0) info.cardinality = *rows;
  return info;
}

duckdb::virtual_column_map_t TableEntry::GetVirtualColumns() const {
  return called_by_duckdb([&] { return relation_.virtual_columns(); });
}

}  // namespace serac::sql
