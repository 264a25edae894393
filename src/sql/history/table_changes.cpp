#include "sql/history/table_changes.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <duckdb/function/table_function.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <optional>
#include <variant>

#include "base/error.h"
#include "changelog/appends.h"
#include "changelog/changelog.h"
#include "changelog/snapshot_range.h"
#include "datafile/arrow_stream.h"
#include "scan/table_reader.h"
#include "sql/errors.h"
#include "sql/history/range_arguments.h"
#include "sql/scan/alike_columns.h"
#include "sql/scan/arrow_to_vector.h"
#include "sql/scan/filters.h"
#include "sql/scan/scan_function.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::LogicalType;

struct Appends {
  ScanSource source;
  std::vector<SnapshotPtr> snapshots;
};

/// A call of table_changes() or table_appends() in a plan.
struct HistoryScan : duckdb::TableFunctionData {
  /// A prepared statement must see later commits.
  bool SupportStatementCache() const override { return false; }
  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<HistoryScan>(*this);
  }

  std::variant<Changelog, Appends> rows;
  /// All that it offers: the table's, and then any change_columns().
  std::vector<Field> fields;
  size_t table_columns = 0;
};

duckdb::unique_ptr<FunctionData> offer(std::variant<Changelog, Appends> rows, const Schema& schema,
                                       duckdb::vector<LogicalType>& types,
                                       duckdb::vector<std::string>& names) {
  auto scan = duckdb::make_uniq<HistoryScan>();
  scan->fields = schema.fields;
  scan->table_columns = schema.fields.size();
  if (std::holds_alternative<Changelog>(rows)) {
    for (Field& field : change_columns()) scan->fields.push_back(std::move(field));
  }
  scan->rows = std::move(rows);
  names = duckdb_names(scan->fields);
  for (const Field& field : scan->fields) types.push_back(to_duckdb(field.type));
  return scan;
}

ChangeRequest request_of(const HistoryRange& range, const duckdb::named_parameter_map_t& options) {
  const auto option = [&](const char* name) -> const duckdb::Value* {
    const auto found = options.find(name);
    return found == options.end() || found->second.IsNull() ? nullptr : &found->second;
  };
  ChangeRequest request{.after = range.after, .last = range.last};
  if (const duckdb::Value* key = option("key")) {
    const bool is_list = key->type().id() == duckdb::LogicalTypeId::LIST;
    for (const duckdb::Value& column :
         is_list ? duckdb::ListValue::GetChildren(*key) : duckdb::vector<duckdb::Value>{*key}) {
      request.key.push_back(column.ToString());
    }
  }
  const duckdb::Value* pairs = option("pair_updates");
  request.pair_updates = pairs ? duckdb::BooleanValue::Get(*pairs) : !request.key.empty();
  if (const duckdb::Value* net = option("net")) request.net = duckdb::BooleanValue::Get(*net);
  return request;
}

duckdb::unique_ptr<FunctionData> bind_changes(ClientContext& context,
                                              duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types,
                                              duckdb::vector<std::string>& names) {
  return called_by_duckdb([&] {
    const HistoryRange range = range_of(context, input.inputs);
    return offer(plan_changelog(range.table, request_of(range, input.named_parameters)),
                 *range.last.schema, types, names);
  });
}

duckdb::unique_ptr<FunctionData> bind_appends(ClientContext& context,
                                              duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types,
                                              duckdb::vector<std::string>& names) {
  return called_by_duckdb([&] {
    const HistoryRange range = range_of(context, input.inputs);
    return offer(Appends{ScanSource{range.table, range.last},
                         snapshots_after(range.table, range.after, range.last.snapshot)},
                 *range.last.schema, types, names);
  });
}

/// DuckDB keeps the filters, so a copy of the plan that has lost them is only slower.
void prune_appends(ClientContext&, duckdb::LogicalGet& get, FunctionData* data,
                   duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& filters) {
  auto& scan = data->Cast<HistoryScan>();
  const ColumnOf column_of = [&](const duckdb::Expression& expression) {
    return referenced_column(get, scan.fields, expression);
  };
  called_by_duckdb([&] {
    std::vector<Expr> conditions;
    for (const auto& filter : filters)
      conditions.push_back(translate_filter(*filter, column_of).expr);
    std::get<Appends>(scan.rows).source.filter = conjunction(std::move(conditions));
  });
}

/// One of DuckDB's threads takes the rows in order, while the runtime's decode ahead.
class RunningHistoryScan : public duckdb::GlobalTableFunctionState {
 public:
  RunningHistoryScan(Warehouse& warehouse, const HistoryScan& scan,
                     const duckdb::vector<duckdb::column_t>& wanted)
      : fields_(scan.fields) {
    std::vector<Field> read;
    for (const duckdb::column_t column : wanted) {
      if (column < scan.table_columns && !std::ranges::contains(read, fields_[column])) {
        read.push_back(fields_[column]);
      }
    }
    for (const duckdb::column_t column : wanted) {
      Column& output = columns_.emplace_back();
      if (column >= fields_.size()) continue;
      output.converter.emplace(fields_[column].type, fields_[column].type);
      output.place = column < scan.table_columns
                         ? std::ranges::find(read, fields_[column]) - read.begin()
                         : read.size() + column - scan.table_columns;
    }
    if (const auto* appends = std::get_if<Appends>(&scan.rows)) {
      ScanSource source = appends->source;
      source.stop = warehouse.stop;
      source.counters = std::make_shared<ScanCounters>();
      warehouse.record({source.table.id.to_string(), source.counters});
      rows_ = read_in_order(only_appends(std::move(source), appends->snapshots), std::move(read));
    } else {
      rows_ = read_changelog(std::get<Changelog>(scan.rows), std::move(read), warehouse.stop);
    }
  }

  /// Leaves `out` empty at the end.
  void read(duckdb::DataChunk& out) {
    if (!batch_ || position_ == batch_->num_rows()) {
      position_ = 0;
      batch_ = next_batch(*rows_);
      if (!batch_) return;
    }
    const int64_t count = std::min<int64_t>(STANDARD_VECTOR_SIZE, batch_->num_rows() - position_);
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (auto& [converter, place] = columns_[i]; converter) {
        converter->convert(batch_->column_data()[place], position_, count, out.data[i]);
      } else {
        out.data[i].SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
        duckdb::ConstantVector::SetNull(out.data[i], true);
      }
    }
    out.SetCardinality(count);
    position_ += count;
  }

 private:
  struct Column {
    /// Nothing for the empty column.
    std::optional<ArrowToVector> converter;
    /// In a batch.
    size_t place = 0;
  };

  const std::vector<Field> fields_;
  std::vector<Column> columns_;
  std::shared_ptr<arrow::RecordBatchReader> rows_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t position_ = 0;
};

duckdb::TableFunction history_function(const char* name, duckdb::table_function_bind_t bind) {
  duckdb::TableFunction function(name, {LogicalType::VARCHAR}, nullptr, bind);
  function.init_global = [](ClientContext& context, duckdb::TableFunctionInitInput& input)
      -> duckdb::unique_ptr<duckdb::GlobalTableFunctionState> {
    return called_by_duckdb([&] {
      return duckdb::make_uniq<RunningHistoryScan>(
          warehouse_of(context), input.bind_data->Cast<HistoryScan>(), input.column_ids);
    });
  };
  function.function = [](ClientContext&, duckdb::TableFunctionInput& input,
                         duckdb::DataChunk& out) {
    called_by_duckdb([&] { input.global_state->Cast<RunningHistoryScan>().read(out); });
  };
  function.projection_pushdown = true;
  // Otherwise DuckDB would take two calls with the same arguments for one, whatever their filters.
  function.verify_serialization = false;
  // The empty column lets a query that names no column read none.
  function.get_virtual_columns = [](ClientContext&, duckdb::optional_ptr<FunctionData> data) {
    duckdb::virtual_column_map_t columns;
    reserve_alike_names(data->Cast<HistoryScan>().fields, columns);
    columns.emplace(duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", LogicalType::BOOLEAN));
    return columns;
  };
  return function;
}

void register_with_range(duckdb::DatabaseInstance& database, duckdb::TableFunction function) {
  duckdb::TableFunctionSet overloads(function.name);
  for (int bounds = 0; bounds <= 2; ++bounds) {
    overloads.AddFunction(function);
    function.arguments.emplace_back(LogicalType::ANY);
  }
  duckdb::ExtensionLoader(database, kDatabaseName).RegisterFunction(std::move(overloads));
}

}  // namespace

void register_table_changes(duckdb::DatabaseInstance& database) {
  duckdb::TableFunction changes = history_function("table_changes", bind_changes);
  changes.named_parameters["pair_updates"] = LogicalType::BOOLEAN;
  changes.named_parameters["key"] = LogicalType::ANY;
  changes.named_parameters["net"] = LogicalType::BOOLEAN;
  register_with_range(database, std::move(changes));

  duckdb::TableFunction appends = history_function("table_appends", bind_appends);
  appends.pushdown_complex_filter = prune_appends;
  register_with_range(database, std::move(appends));
}

}  // namespace serac::sql
