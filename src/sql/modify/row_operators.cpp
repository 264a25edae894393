#include "sql/modify/row_operators.h"

#include <duckdb/execution/physical_operator.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <format>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/wording.h"
#include "modify/filtered_changes.h"
#include "sql/errors.h"
#include "sql/modify/row_router.h"
#include "sql/scan/scan_function.h"
#include "sql/warehouse.h"

namespace serac::sql {
namespace {

using duckdb::ClientContext;
using duckdb::ExecutionContext;
using duckdb::LogicalOperator;
using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

Written::Outcome outcome_of(const Destination& destination, RowCommand command,
                            const WriteResult& result) {
  const int64_t rows = result.inserted + result.updated + result.deleted;
  std::string notice;
  if (command == RowCommand::Merge) {
    notice = std::format("Merged into {}: {} inserted, {} updated, {} deleted", destination.name(),
                         result.inserted, result.updated, result.deleted);
  } else if (command == RowCommand::Update) {
    notice = std::format("Updated {} in {}", counted(rows, "row"), destination.name());
  } else {
    notice = std::format("Deleted {} from {}", counted(rows, "row"), destination.name());
  }
  return {rows, notice + destination.remark(rows > 0)};
}

/// The engine gives the statement's count, so these operators return no rows.
class ChangeOperator : public duckdb::PhysicalOperator {
 public:
  explicit ChangeOperator(duckdb::PhysicalPlan& plan)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION,
                         {duckdb::LogicalType::BIGINT}, 1) {}

  bool IsSource() const override { return true; }
};

/// A DELETE whose condition Iceberg can evaluate, so that whole files go unread.
class DeleteByFilter : public ChangeOperator {
 public:
  DeleteByFilter(duckdb::PhysicalPlan& plan, Destination destination, const ScanData& scan)
      : ChangeOperator(plan),
        destination_(std::move(destination)),
        filter_(scan.filter),
        filter_text_(join(scan.filter_texts, "\n")) {}

  std::string GetName() const override { return "ICEBERG_DELETE_BY_FILTER"; }
  duckdb::InsertionOrderPreservingMap<std::string> ParamsToString() const override {
    duckdb::InsertionOrderPreservingMap<std::string> lines;
    lines["Table"] = destination_.name();
    if (!filter_text_.empty()) lines["Filters"] = filter_text_;
    return lines;
  }

 protected:
  duckdb::SourceResultType GetDataInternal(ExecutionContext& context, duckdb::DataChunk&,
                                           duckdb::OperatorSourceInput&) const override {
    Warehouse& warehouse = warehouse_of(context.client);
    const auto stage = [destination = destination_, filter = filter_,
                        stop = warehouse.stop](TableTransaction& transaction) {
      return outcome_of(destination, RowCommand::Delete,
                        delete_where(transaction, destination.target, filter, stop));
    };
    warehouse.statement.written = Written{destination_.table.id, stage};
    return duckdb::SourceResultType::FINISHED;
  }

 private:
  Destination destination_;
  Expr filter_;
  std::string filter_text_;
};

class ChangeRows : public ChangeOperator {
 public:
  ChangeRows(duckdb::PhysicalPlan& physical_plan, Destination destination, RowPlan plan,
             Expressions expressions, RowsRead read)
      : ChangeOperator(physical_plan),
        destination_(std::move(destination)),
        plan_(std::move(plan)),
        expressions_(std::move(expressions)),
        read_(std::move(read)) {}

  std::string GetName() const override {
    if (plan_.command == RowCommand::Merge) return "ICEBERG_MERGE";
    return plan_.command == RowCommand::Update ? "ICEBERG_UPDATE" : "ICEBERG_DELETE";
  }
  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return true; }

  duckdb::unique_ptr<duckdb::GlobalSinkState> GetGlobalSinkState(
      ClientContext& context) const override {
    auto state = duckdb::make_uniq<Shared>();
    state->rows = called_by_duckdb([&] {
      return std::make_shared<RoutedRows>(destination_, plan_.command, warehouse_of(context).stop);
    });
    return state;
  }

  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(
      ExecutionContext& context) const override {
    auto state = duckdb::make_uniq<Own>();
    state->router = called_by_duckdb([&] {
      return std::make_unique<RowRouter>(context.client, plan_, expressions_,
                                         sink_state->Cast<Shared>().rows);
    });
    return state;
  }

  duckdb::SinkResultType Sink(ExecutionContext&, duckdb::DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    called_by_duckdb([&] { input.local_state.Cast<Own>().router->route(chunk); });
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkCombineResultType Combine(ExecutionContext&,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    called_by_duckdb([&] { input.local_state.Cast<Own>().router->flush(); });
    return duckdb::SinkCombineResultType::FINISHED;
  }

 protected:
  duckdb::SourceResultType GetDataInternal(ExecutionContext& context, duckdb::DataChunk&,
                                           duckdb::OperatorSourceInput&) const override {
    const auto stage = [destination = destination_, command = plan_.command, read = read_,
                        rows = sink_state->Cast<Shared>().rows](TableTransaction& transaction) {
      transaction.edit(rows->changes.finish(read));
      return outcome_of(
          destination, command,
          {.inserted = rows->inserted, .updated = rows->updated, .deleted = rows->deleted});
    };
    warehouse_of(context.client).statement.written = Written{destination_.table.id, stage};
    return duckdb::SourceResultType::FINISHED;
  }

 private:
  struct Shared : duckdb::GlobalSinkState {
    std::shared_ptr<RoutedRows> rows;
  };
  struct Own : duckdb::LocalSinkState {
    std::unique_ptr<RowRouter> router;
  };

  Destination destination_;
  RowPlan plan_;
  Expressions expressions_;
  RowsRead read_;
};

const ScanData* scan_of_target(const LogicalOperator& op) {
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return nullptr;
  const auto& get = op.Cast<duckdb::LogicalGet>();
  if (get.function.name != kScanFunctionName) return nullptr;
  const auto& scan = get.bind_data->Cast<ScanData>();
  return scan.reads_target() ? &scan : nullptr;
}

void collect_filters(const LogicalOperator& op, std::vector<Expr>& filters) {
  if (const ScanData* scan = scan_of_target(op)) filters.push_back(scan->filter);
  for (const auto& child : op.children) collect_filters(*child, filters);
}

/// The scan, if the plan gives exactly the rows that pass its filter.
const ScanData* only_scan(const LogicalOperator& op) {
  if (op.type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION) return only_scan(*op.children[0]);
  const ScanData* scan = scan_of_target(op);
  return scan && op.Cast<duckdb::LogicalGet>().table_filters.filters.empty() ? scan : nullptr;
}

class LogicalChange : public duckdb::LogicalExtensionOperator {
 public:
  LogicalChange(Destination destination, RowPlan plan, Expressions plan_expressions)
      : LogicalExtensionOperator(std::move(plan_expressions)),
        destination_(std::move(destination)),
        plan_(std::move(plan)) {}

  std::string GetName() const override { return "ICEBERG_CHANGE"; }
  bool SupportSerialization() const override { return false; }
  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return {{0, 0}}; }
  duckdb::idx_t EstimateCardinality(ClientContext&) override { return 1; }

  duckdb::PhysicalOperator& CreatePlan(ClientContext&,
                                       duckdb::PhysicalPlanGenerator& planner) override {
    const ScanData* scan = only_scan(*children[0]);
    if (scan && plan_.command == RowCommand::Delete) {
      return planner.Make<DeleteByFilter>(destination_, *scan);
    }
    // Filters that joins make as they run are not among these, as they depend on the rows.
    std::vector<Expr> filters;
    collect_filters(*children[0], filters);
    RowsRead read{.minds_deletes = plan_.command == RowCommand::Merge || filters.size() > 1};
    read.filter = called_by_duckdb([&] { return disjunction(std::move(filters)); });
    duckdb::PhysicalOperator& rows = planner.CreatePlan(*children[0]);
    duckdb::PhysicalOperator& sink =
        planner.Make<ChangeRows>(destination_, plan_, std::move(expressions), std::move(read));
    sink.children.push_back(rows);
    return sink;
  }

 protected:
  void ResolveTypes() override { types = {duckdb::LogicalType::BIGINT}; }

 private:
  Destination destination_;
  RowPlan plan_;
};

}  // namespace

duckdb::unique_ptr<LogicalOperator> change_rows(Destination destination, RowPlan plan,
                                                Expressions expressions,
                                                duckdb::unique_ptr<LogicalOperator> rows) {
  auto change = duckdb::make_uniq<LogicalChange>(std::move(destination), std::move(plan),
                                                 std::move(expressions));
  change->AddChild(std::move(rows));
  return change;
}

}  // namespace serac::sql
