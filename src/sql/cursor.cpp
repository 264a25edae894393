#include <duckdb/execution/executor.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/materialized_query_result.hpp>
#include <duckdb/main/stream_query_result.hpp>

#include "base/cancellation.h"
#include "base/error.h"
#include "sql/engine.h"
#include "sql/errors.h"

namespace serac::sql {
namespace {

using duckdb::StatementType;
using Row = duckdb::vector<duckdb::Value>;

/// When a task fails, DuckDB interrupts the others, and a stream's Fetch() may report only that and
/// discard the cause. So the waiting is done here, where the cause can still be had.
void wait_for_chunk(duckdb::ClientContext& context, duckdb::StreamQueryResult& stream) {
  try {
    for (;;) {
      const duckdb::StreamExecutionResult state = stream.ExecuteTask();
      if (duckdb::StreamQueryResult::IsChunkReady(state)) return;
      if (state == duckdb::StreamExecutionResult::BLOCKED) stream.WaitForTask();
    }
  } catch (const duckdb::InterruptException& interrupt) {
    duckdb::Executor& executor = context.GetExecutor();
    stream.SetError(executor.HasError() ? executor.GetError() : duckdb::ErrorData(interrupt));
    context.CancelTransaction();
  }
}

}  // namespace

Cursor::Cursor(Engine& engine, std::unique_ptr<duckdb::QueryResult> result, Kind kind)
    : engine_(&engine), result_(std::move(result)), kind_(kind) {}

Cursor::Cursor(Engine& engine, const Columns& columns, const std::vector<Row>& rows, Kind kind)
    : engine_(&engine), kind_(kind) {
  calling_duckdb([&] {
    duckdb::Allocator& allocator = duckdb::Allocator::DefaultAllocator();
    auto collection = duckdb::make_uniq<duckdb::ColumnDataCollection>(allocator, columns.types);
    duckdb::DataChunk chunk;
    chunk.Initialize(allocator, columns.types, 1);
    for (const Row& row : rows) {
      chunk.Reset();
      for (size_t i = 0; i < row.size(); ++i) chunk.SetValue(i, 0, row[i]);
      chunk.SetCardinality(1);
      collection->Append(chunk);
    }
    result_ = std::make_unique<duckdb::MaterializedQueryResult>(
        StatementType::SELECT_STATEMENT, duckdb::StatementProperties(), columns.names,
        std::move(collection), duckdb::ClientProperties());
  });
}

Cursor::Cursor(Cursor&&) noexcept = default;
Cursor& Cursor::operator=(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

Columns Cursor::columns() const { return {result_->names, result_->types}; }

std::unique_ptr<duckdb::DataChunk> Cursor::next() {
  if (is_finished_) return nullptr;
  if (kind_ != Kind::Done) throw_if_stopped(engine_->stop_token());
  std::unique_ptr<duckdb::DataChunk> chunk = calling_duckdb([&] {
    if (result_->type == duckdb::QueryResultType::STREAM_RESULT && !result_->HasError()) {
      wait_for_chunk(engine_->context(), result_->Cast<duckdb::StreamQueryResult>());
    }
    return result_->HasError() ? nullptr : result_->Fetch();
  });
  if (result_->HasError()) {
    if (result_->GetErrorType() == duckdb::ExceptionType::INTERRUPT) {
      throw_if_stopped(engine_->stop_token());
      fail(ErrorKind::Io, "the query failed, and DuckDB lost the cause: run it again to see it");
    }
    throw_from_duckdb(result_->GetErrorObject());
  }
  engine_->report_progress();
  is_finished_ = !chunk || chunk->size() == 0;
  return is_finished_ ? nullptr : std::move(chunk);
}

}  // namespace serac::sql
