#include <arrow/record_batch.h>

#include <algorithm>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/operator/scan/physical_table_scan.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <ranges>

#include "base/error.h"
#include "datafile/arrow_stream.h"
#include "scan/metadata_tables.h"
#include "scan/table_reader.h"
#include "sql/errors.h"
#include "sql/scan/arrow_to_vector.h"
#include "sql/scan/filters.h"
#include "sql/scan/scan_function.h"
#include "sql/types.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::ClientContext;
using duckdb::idx_t;
using duckdb::TableFilter;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;

/// Leaves out the members of structs that the query does not use.
Field pruned(const Field& field, const duckdb::ColumnIndex& index) {
  Field result = field;
  if (field.type.id != TypeId::Struct || !index.HasChildren()) return result;
  result.type.fields.clear();
  for (size_t i = 0; i < field.type.fields.size(); ++i) {
    const auto& used = index.GetChildIndexes();
    const auto is_member = [&](const duckdb::ColumnIndex& child) {
      return child.GetPrimaryIndex() == i;
    };
    const auto uses = std::ranges::count_if(used, is_member);
    if (uses == 0) continue;
    const Field& member = field.type.fields[i];
    result.type.fields.push_back(uses > 1 ? member
                                          : pruned(member, *std::ranges::find_if(used, is_member)));
  }
  return result;
}

void collect_mandatory(const TableFilter& filter, const duckdb::Expression& column,
                       duckdb::vector<ExpressionPtr>& conditions) {
  if (filter.filter_type == duckdb::TableFilterType::CONJUNCTION_AND) {
    for (const auto& child : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
      collect_mandatory(*child, column, conditions);
    }
  } else if (filter.filter_type != duckdb::TableFilterType::OPTIONAL_FILTER) {
    conditions.push_back(filter.ToExpression(column));
  }
}

class MetadataSplit : public Split {
 public:
  explicit MetadataSplit(std::shared_ptr<arrow::RecordBatchReader> rows) : rows_(std::move(rows)) {}

  int64_t index() const override { return 0; }
  std::shared_ptr<arrow::RecordBatch> next() override { return next_batch(*rows_); }

 private:
  std::shared_ptr<arrow::RecordBatchReader> rows_;
};

/// A scan while it runs. Its columns are those that DuckDB asks for, in its order.
class RunningScan {
 public:
  struct Column {
    /// Null for the empty column.
    const Field* field = nullptr;
    duckdb::LogicalType type = duckdb::LogicalType::BOOLEAN;
    /// Its place in a batch.
    int index = 0;
    /// Whether it is a metadata column, of which files have no statistics.
    bool is_virtual = false;
  };

  explicit RunningScan(const duckdb::TableFunctionInitInput& input) : filters_(input.filters) {
    const auto& scan = input.bind_data->Cast<ScanData>();
    const Relation& relation = scan.relation;
    choose_columns(relation, input.column_indexes);
    collect_filters(input);
    ScanSource source = scan.source();
    if (relation.is_metadata()) {
      const auto names =
          read_ | std::views::transform(&Field::name) | std::ranges::to<std::vector>();
      metadata_split_ = std::make_unique<MetadataSplit>(read_metadata_table(
          relation.table, relation.version, relation.metadata_table, source.stop, names));
      return;
    }
    scan.warehouse->record({relation.name(), source.counters});
    rows_ = snapshot_size(relation.table, relation.version.snapshot).rows;
    reader_.emplace(
        std::move(source),
        ReadOptions{.columns = read_, .keep_encodings = true, .wanted_keys = scan.wanted_keys});
  }

  idx_t max_threads() const { return reader_ ? duckdb::GlobalTableFunctionState::MAX_THREADS : 1; }

  const std::vector<Column>& columns() const { return columns_; }
  const Type& read_type(const Column& column) const { return read_[column.index].type; }
  /// What DuckDB relies on the scan to apply. Null if there is nothing.
  const duckdb::Expression* row_filter() const { return row_filter_.get(); }

  std::unique_ptr<Split> next_split() {
    if (!reader_) return std::move(metadata_split_);
    if (filters_) update_hint();
    return reader_->next_split();
  }

  double percent_done() const {
    if (!reader_ || !rows_) return -1;
    return std::min(100.0, 100.0 * static_cast<double>(reader_->rows_covered()) /
                               static_cast<double>(std::max<int64_t>(*rows_, 1)));
  }

 private:
  void choose_columns(const Relation& relation, const duckdb::vector<duckdb::ColumnIndex>& wanted) {
    const std::vector<Field>& fields = relation.schema().fields;
    for (const duckdb::ColumnIndex& index : wanted) {
      Column& column = columns_.emplace_back();
      if (index.IsEmptyColumn()) continue;
      column.is_virtual = index.IsVirtualColumn();
      if (column.is_virtual && virtual_fields_.empty())
        virtual_fields_ = relation.metadata_fields();
      column.field =
          column.is_virtual
              ? &virtual_fields_.at(index.GetPrimaryIndex() - duckdb::VIRTUAL_COLUMN_START)
              : &fields[index.GetPrimaryIndex()];
      column.type = to_duckdb(column.field->type);
      const auto known = std::ranges::find_if(read_, [&](const Field& field) {
        return field.id == column.field->id && field.name == column.field->name;
      });
      column.index = static_cast<int>(known - read_.begin());
      if (known != read_.end()) {
        *known = *column.field;
      } else {
        read_.push_back(relation.is_metadata() ? *column.field : pruned(*column.field, index));
      }
    }
  }

  duckdb::BoundReferenceExpression reference_to(idx_t column) const {
    return {columns_[column].type, column};
  }

  /// The filters that joins add as they run are not among the operator's, and only prune.
  void collect_filters(const duckdb::TableFunctionInitInput& input) {
    const duckdb::TableFilterSet* planned =
        input.op ? input.op->Cast<duckdb::PhysicalTableScan>().table_filters.get()
                 : input.filters.get();
    if (!planned) return;
    auto all = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(
        duckdb::ExpressionType::CONJUNCTION_AND);
    for (const auto& [column, filter] : planned->filters) {
      collect_mandatory(*filter, reference_to(column), all->children);
    }
    if (all->children.size() == 1) {
      row_filter_ = std::move(all->children[0]);
    } else if (!all->children.empty()) {
      row_filter_ = std::move(all);
    }
  }

  /// ORDER BY with LIMIT tightens its filter as it sees rows, so this is done for each split.
  void update_hint() {
    const ColumnOf column_of = [&](const duckdb::Expression& expression) -> const Field* {
      if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_REF) return nullptr;
      const Column& column = columns_[expression.Cast<duckdb::BoundReferenceExpression>().index];
      return column.is_virtual ? nullptr : column.field;
    };
    std::vector<Expr> hints;
    for (const auto& [column, filter] : filters_->filters) {
      hints.push_back(
          translate_filter(*filter->ToExpression(reference_to(column)), column_of).expr);
    }
    reader_->set_hint(conjunction(std::move(hints)));
  }

  std::vector<Column> columns_;
  std::vector<Field> virtual_fields_;
  std::vector<Field> read_;
  duckdb::optional_ptr<duckdb::TableFilterSet> filters_;
  ExpressionPtr row_filter_;
  std::optional<int64_t> rows_;
  std::optional<TableReader> reader_;
  std::unique_ptr<Split> metadata_split_;
};

/// One thread's share of a scan.
class ScanThread : public duckdb::LocalTableFunctionState {
 public:
  ScanThread(ClientContext& context, std::shared_ptr<RunningScan> scan,
             const duckdb::TableFunctionInitInput& input)
      : scan_(std::move(scan)), projection_(input.projection_ids) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const RunningScan::Column& column : scan_->columns()) {
      types.push_back(column.type);
      auto& converter = converters_.emplace_back();
      if (column.field) converter.emplace(column.field->type, scan_->read_type(column));
    }
    if (scan_->row_filter()) filter_.emplace(context, *scan_->row_filter());
    if (std::ranges::equal(projection_, std::views::iota(idx_t{0}, idx_t{types.size()}))) {
      projection_.clear();
    }
    if (!projection_.empty()) all_columns_.Initialize(context, types);
  }

  idx_t split_index() const { return split_index_; }

  /// Leaves `out` empty at the end.
  void read(duckdb::DataChunk& out) {
    duckdb::DataChunk& chunk = projection_.empty() ? out : all_columns_;
    do {
      chunk.Reset();
      if (!find_rows()) return;
      convert(chunk);
      if (filter_) apply_filter(chunk);
    } while (chunk.size() == 0);
    if (!projection_.empty()) out.ReferenceColumns(all_columns_, projection_);
  }

 private:
  bool find_rows() {
    while (!batch_ || position_ == batch_->num_rows()) {
      position_ = 0;
      batch_ = split_ ? split_->next() : nullptr;
      if (batch_) continue;
      split_.reset();
      split_ = scan_->next_split();
      if (!split_) return false;
      split_index_ = split_->index();
    }
    return true;
  }

  void convert(duckdb::DataChunk& chunk) {
    const int64_t count = std::min<int64_t>(STANDARD_VECTOR_SIZE, batch_->num_rows() - position_);
    for (size_t i = 0; i < converters_.size(); ++i) {
      if (converters_[i]) {
        const RunningScan::Column& column = scan_->columns()[i];
        try {
          converters_[i]->convert(batch_->column_data()[column.index], position_, count,
                                  chunk.data[i]);
        } catch (const Error&) {
          rethrow_in("column", column.field->name, ErrorKind::Corrupt);
        }
      } else {
        chunk.data[i].SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
        duckdb::ConstantVector::SetNull(chunk.data[i], true);
      }
    }
    chunk.SetCardinality(count);
    position_ += count;
  }

  void apply_filter(duckdb::DataChunk& chunk) {
    duckdb::SelectionVector passing(chunk.size());
    const idx_t count = filter_->SelectExpression(chunk, passing);
    if (count < chunk.size()) chunk.Slice(passing, count);
  }

  std::shared_ptr<RunningScan> scan_;
  /// Empty where the output has all the columns.
  duckdb::vector<idx_t> projection_;
  duckdb::DataChunk all_columns_;
  std::vector<std::optional<ArrowToVector>> converters_;
  std::optional<duckdb::ExpressionExecutor> filter_;
  std::unique_ptr<Split> split_;
  idx_t split_index_ = 0;
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t position_ = 0;
};

/// DuckDB may destroy a scan's state before its threads', whose splits need the reader.
struct SharedScan : duckdb::GlobalTableFunctionState {
  idx_t MaxThreads() const override { return scan->max_threads(); }

  std::shared_ptr<RunningScan> scan;
};

}  // namespace

void add_scan_execution(duckdb::TableFunction& function) {
  using GlobalState = duckdb::GlobalTableFunctionState;
  function.init_global =
      [](ClientContext&, duckdb::TableFunctionInitInput& input) -> duckdb::unique_ptr<GlobalState> {
    auto shared = duckdb::make_uniq<SharedScan>();
    shared->scan = called_by_duckdb([&] { return std::make_shared<RunningScan>(input); });
    return shared;
  };
  function.init_local =
      [](duckdb::ExecutionContext& context, duckdb::TableFunctionInitInput& input,
         GlobalState* global) -> duckdb::unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<ScanThread>(context.client, global->Cast<SharedScan>().scan, input);
  };
  function.function = [](ClientContext&, duckdb::TableFunctionInput& input,
                         duckdb::DataChunk& out) {
    called_by_duckdb([&] { input.local_state->Cast<ScanThread>().read(out); });
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ScanThread>().split_index());
  };
  function.table_scan_progress = [](ClientContext&, const duckdb::FunctionData*,
                                    const GlobalState* global) {
    return global->Cast<SharedScan>().scan->percent_done();
  };
}

}  // namespace serac::sql
