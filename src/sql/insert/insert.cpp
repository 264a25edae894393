#include "sql/insert/insert.h"

#include <atomic>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/execution/physical_operator.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <map>
#include <mutex>
#include <optional>

#include "sql/catalog/table_entry.h"
#include "sql/errors.h"
#include "sql/insert/batch_builder.h"
#include "sql/modify/new_rows.h"
#include "sql/warehouse.h"
#include "write/table_writer.h"

namespace serac::sql {
namespace {

using duckdb::ClientContext;
using duckdb::ExecutionContext;
using duckdb::idx_t;

/// Threads that are ahead wait once this much is held back for the one that is behind.
constexpr int64_t kMaxWaitingBytes = int64_t{64} << 20;

enum class Order : uint8_t {
  Any,
  /// Threads take numbered parts of the source, which are written by rising number.
  ByPart,
  OneThread,
};

class Writing : public duckdb::GlobalSinkState {
 public:
  Writing(const TableState& table, const std::stop_token& stop)
      : writer(std::make_shared<TableWriter>(table, stop)) {}

  void hold(idx_t part, BatchBuilder& builder) {
    PreparedRows prepared = writer->prepare(*builder.take());
    const int64_t bytes = prepared.bytes();
    const auto guard = Lock();
    waiting_.emplace(part, Waiting{std::move(prepared), bytes});
    waiting_bytes_ += bytes;
  }

  /// Writes what is in turn, given that all parts before `first_open` are complete.
  void advance(idx_t first_open) {
    {
      const auto guard = Lock();
      if (first_open > first_open_) UnblockTasks(guard);
      first_open_ = std::max(first_open_, first_open);
    }
    std::unique_lock turn(turn_, std::try_to_lock);
    if (!turn.owns_lock()) {
      if (waiting_bytes_ <= kMaxWaitingBytes) return;
      turn.lock();
    }
    while (std::optional<PreparedRows> next = next_in_turn()) writer->write(std::move(*next));
  }

  /// Whether the task was suspended, until the first open part changes.
  bool suspend_if_ahead(idx_t part, const duckdb::InterruptState& task) {
    if (waiting_bytes_ <= kMaxWaitingBytes) return false;
    const auto guard = Lock();
    return part > first_open_ && BlockTask(guard, task);
  }

  void stop_suspending() {
    const auto guard = Lock();
    PreventBlocking(guard);
    UnblockTasks(guard);
  }

  std::shared_ptr<TableWriter> writer;
  std::atomic<int64_t> rows = 0;

 private:
  struct Waiting {
    PreparedRows rows;
    int64_t bytes;
  };

  std::optional<PreparedRows> next_in_turn() {
    const auto guard = Lock();
    if (waiting_.empty() || waiting_.begin()->first > first_open_) return std::nullopt;
    Waiting first = std::move(waiting_.extract(waiting_.begin()).mapped());
    waiting_bytes_ -= first.bytes;
    return std::move(first.rows);
  }

  std::mutex turn_;
  std::multimap<idx_t, Waiting> waiting_;
  std::atomic<int64_t> waiting_bytes_ = 0;
  idx_t first_open_ = 0;
};

struct WritingThread : duckdb::LocalSinkState {
  explicit WritingThread(const Schema& schema) : builder(schema.fields) {}

  BatchBuilder builder;
  /// Of the rows in the builder.
  idx_t part = 0;
  idx_t first_open = 0;
};

class Insert : public duckdb::PhysicalOperator {
 public:
  Insert(duckdb::PhysicalPlan& plan, Destination destination, std::optional<Overwrite> overwrite,
         Order order)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION,
                         {duckdb::LogicalType::BIGINT}, 1),
        destination_(std::move(destination)),
        overwrite_(std::move(overwrite)),
        order_(order) {}

  std::string GetName() const override {
    return overwrite_ ? "ICEBERG_OVERWRITE" : "ICEBERG_INSERT";
  }
  bool IsSource() const override { return true; }
  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return order_ != Order::OneThread; }
  bool SinkOrderDependent() const override { return order_ != Order::Any; }
  duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return order_ == Order::ByPart ? duckdb::OperatorPartitionInfo::BatchIndex()
                                   : duckdb::OperatorPartitionInfo::NoPartitionInfo();
  }

  duckdb::unique_ptr<duckdb::GlobalSinkState> GetGlobalSinkState(
      ClientContext& context) const override {
    return called_by_duckdb(
        [&] { return duckdb::make_uniq<Writing>(destination_.table, warehouse_of(context).stop); });
  }

  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(ExecutionContext&) const override {
    return called_by_duckdb(
        [&] { return duckdb::make_uniq<WritingThread>(destination_.table.metadata->schema()); });
  }

  duckdb::SinkResultType Sink(ExecutionContext&, duckdb::DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    auto& writing = input.global_state.Cast<Writing>();
    auto& thread = input.local_state.Cast<WritingThread>();
    return called_by_duckdb([&] {
      if (order_ == Order::ByPart) {
        thread.part = thread.partition_info.batch_index.GetIndex();
        if (thread.first_open != thread.partition_info.min_batch_index.GetIndex()) {
          advance(writing, thread);
        }
        if (writing.suspend_if_ahead(thread.part, input.interrupt_state)) {
          return duckdb::SinkResultType::BLOCKED;
        }
      }
      thread.builder.append(chunk);
      if (thread.builder.is_full()) flush(writing, thread);
      return duckdb::SinkResultType::NEED_MORE_INPUT;
    });
  }

  duckdb::SinkNextBatchType NextBatch(ExecutionContext&,
                                      duckdb::OperatorSinkNextBatchInput& input) const override {
    flush(input.global_state.Cast<Writing>(), input.local_state.Cast<WritingThread>());
    return duckdb::SinkNextBatchType::READY;
  }

  duckdb::SinkCombineResultType Combine(ExecutionContext&,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    auto& writing = input.global_state.Cast<Writing>();
    auto& thread = input.local_state.Cast<WritingThread>();
    flush(writing, thread);
    // A thread that ends inside a part leaves it open for ever, so none may wait for that.
    if (order_ == Order::ByPart && thread.partition_info.batch_index.GetIndex() == thread.part) {
      writing.stop_suspending();
    }
    return duckdb::SinkCombineResultType::FINISHED;
  }

  duckdb::SinkFinalizeType Finalize(duckdb::Pipeline&, duckdb::Event&, ClientContext& context,
                                    duckdb::OperatorSinkFinalizeInput& input) const override {
    auto& writing = input.global_state.Cast<Writing>();
    called_by_duckdb([&] { writing.advance(std::numeric_limits<idx_t>::max()); });
    Warehouse& warehouse = warehouse_of(context);
    warehouse.statement.written =
        new_rows(destination_, overwrite_, writing.writer, writing.rows, warehouse.stop);
    return duckdb::SinkFinalizeType::READY;
  }

 protected:
  duckdb::SourceResultType GetDataInternal(ExecutionContext&, duckdb::DataChunk& chunk,
                                           duckdb::OperatorSourceInput&) const override {
    chunk.SetCardinality(1);
    chunk.SetValue(0, 0, duckdb::Value::BIGINT(sink_state->Cast<Writing>().rows));
    return duckdb::SourceResultType::FINISHED;
  }

 private:
  static void advance(Writing& writing, WritingThread& thread) {
    thread.first_open = thread.partition_info.min_batch_index.GetIndex();
    writing.advance(thread.first_open);
  }

  void flush(Writing& writing, WritingThread& thread) const {
    called_by_duckdb([&] {
      const int64_t rows = thread.builder.rows();
      writing.rows += rows;
      if (order_ == Order::ByPart) {
        if (rows > 0) writing.hold(thread.part, thread.builder);
        advance(writing, thread);
      } else if (rows > 0) {
        writing.writer->write(thread.builder.take());
      }
    });
  }

  Destination destination_;
  std::optional<Overwrite> overwrite_;
  Order order_;
};

}  // namespace

duckdb::PhysicalOperator& plan_insert(ClientContext& context,
                                      duckdb::PhysicalPlanGenerator& planner,
                                      duckdb::LogicalInsert& insert,
                                      duckdb::PhysicalOperator& rows) {
  using Planner = duckdb::PhysicalPlanGenerator;
  duckdb::PhysicalOperator& source =
      insert.column_index_map.empty() ? rows : planner.ResolveDefaultsProjection(insert, rows);
  const Relation& relation = insert.table.Cast<TableEntry>().relation();
  const TableState& table = relation.table;
  Destination destination{table, warehouse_of(context).staged_target};
  if (insert.table.schema.name != kStagedSchema) {
    destination =
        called_by_duckdb([&] { return destination_of(relation, warehouse_of(context).settings); });
  }
  // Rows that arrive clustered keep their order, so that files and pages can be skipped.
  Order order = Order::Any;
  if (table.metadata->sort_order().fields.empty() &&
      Planner::PreserveInsertionOrder(context, source)) {
    order = Planner::UseBatchIndex(context, source) ? Order::ByPart : Order::OneThread;
  }
  duckdb::PhysicalOperator& sink = planner.Make<Insert>(
      std::move(destination), warehouse_of(context).statement.overwrite, order);
  sink.children.push_back(source);
  return sink;
}

}  // namespace serac::sql
