#pragma once

#include <atomic>
#include <cstdint>
#include <duckdb/execution/expression_executor.hpp>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "modify/row_changes.h"
#include "sql/insert/batch_builder.h"
#include "sql/modify/destination.h"
#include "sql/modify/row_plan.h"

namespace serac::sql {

/// What the threads of one statement share.
class RoutedRows {
 public:
  RoutedRows(const Destination& destination, RowCommand command, const std::stop_token& stop);

  /// Throws if one of the rows was matched before. Thread-safe.
  void match_once(std::string_view file, std::span<const int64_t> positions);

  RowChanges changes;
  std::atomic<int64_t> inserted = 0;
  std::atomic<int64_t> updated = 0;
  std::atomic<int64_t> deleted = 0;

 private:
  std::string table_;
  RowCommand command_;
  std::mutex mutex_;
  /// By file and position.
  std::map<std::string, std::vector<bool>, std::less<>> matched_;
};

/// Takes one thread's rows to the clauses of a plan, and does what those say.
class RowRouter {
 public:
  /// The plan and its expressions must outlive this.
  RowRouter(duckdb::ClientContext& context, const RowPlan& plan,
            const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& expressions,
            std::shared_ptr<RoutedRows> shared);

  void route(duckdb::DataChunk& rows);
  void flush();

 private:
  using VisitRun = std::function<void(std::string_view file, std::span<const int64_t> positions)>;

  /// Evaluates some of the plan's expressions.
  struct Values {
    explicit Values(duckdb::ClientContext& context) : executor(context) {}
    duckdb::DataChunk& of(duckdb::DataChunk& rows);

    duckdb::ExpressionExecutor executor;
    duckdb::DataChunk chunk;
  };

  /// Moves the rows that meet the condition from `rest` to `taken`.
  void take(const std::optional<size_t>& condition, duckdb::DataChunk& rest,
            duckdb::DataChunk& taken);
  void apply(const RowPlan::Clause& clause, duckdb::DataChunk& rows);
  /// Visits the rows' places in the table, a file at a time.
  void for_each_run(duckdb::DataChunk& rows, const VisitRun& visit);

  const RowPlan& plan_;
  std::shared_ptr<RoutedRows> shared_;
  /// By the place of their first expression.
  std::map<size_t, Values> values_;
  BatchBuilder builder_;
  std::vector<int64_t> positions_;
};

}  // namespace serac::sql
