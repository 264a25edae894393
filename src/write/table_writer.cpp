#include "write/table_writer.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "write/gather.h"
#include "write/partition_buffers.h"
#include "write/shred.h"
#include "write/sort_keys.h"
#include "write/z_order.h"

namespace serac {
namespace {

/// Batches are partitioned in slices of at most this size, which stay in the processor's cache.
/// Smaller batches are joined until they make a quarter of one.
constexpr int64_t kSliceRows = 128 << 10;
constexpr int64_t kSliceBytes = 16 << 20;
constexpr size_t kMostStagedBatches = 1024;
/// Rows that need no partitioning are only joined if they are fewer than this.
constexpr int64_t kLeastPieceRows = 1024;
/// Each partition's part of a slice costs allocations, so rows that scatter over thousands are
/// joined into larger slices.
constexpr int64_t kLeastPartRows = 32;

SortOrder order_to_make(const TableMetadata& metadata, const FileLayout& layout) {
  if (layout.is_sorted) return {};
  if (layout.sort_order_id.value_or(0) == 0 || !layout.sort_fields.empty())
    return {.fields = layout.sort_fields};
  return metadata.sort_order(*layout.sort_order_id);
}

}  // namespace

struct PreparedRows::Parts {
  /// Either too few rows to partition by themselves, or the partitions of enough.
  std::optional<ShreddedRows> few;
  std::vector<PartitionRows> partitions;
};

PreparedRows::PreparedRows() : parts_(std::make_unique<Parts>()) {}
PreparedRows::PreparedRows(PreparedRows&&) noexcept = default;
PreparedRows& PreparedRows::operator=(PreparedRows&&) noexcept = default;
PreparedRows::~PreparedRows() = default;

int64_t PreparedRows::bytes() const {
  int64_t total = parts_->few ? parts_->few->bytes() : 0;
  for (const PartitionRows& part : parts_->partitions) total += part.rows.bytes();
  return total;
}

struct TableWriter::State {
  State(TableState given, FileLayout layout, std::stop_token given_stop)
      : table(std::move(given)),
        stop(std::move(given_stop)),
        pool(table.context.runtime->pool),
        slice_bytes(std::min(kSliceBytes, table.context.runtime->memory.limit() / 8)),
        scattered_bytes(std::min(kSliceBytes, table.context.runtime->memory.limit() / 32)),
        plan(plan_write(*table.metadata, std::move(layout))),
        partitioner(
            plan.layout.partition ? PartitionSpec() : table.metadata->spec(plan.layout.spec_id),
            table.metadata->schema(), plan.parquet.columns),
        sort_keys(order_to_make(*table.metadata, plan.layout), table.metadata->schema(),
                  plan.parquet.columns),
        z_order(plan.layout.is_sorted ? std::vector<int32_t>() : plan.layout.z_order,
                table.metadata->schema(), plan.parquet.columns, *table.context.runtime),
        buffers(table, plan, !sort_keys.empty() || !z_order.empty(), stop) {}

  bool is_enough(int64_t rows, int64_t bytes) const {
    if (const int64_t wanted = last_parts * kLeastPartRows; wanted > kSliceRows / 4) {
      return rows >= wanted || bytes >= scattered_bytes;
    }
    const bool is_split =
        !plan.layout.partition && !table.metadata->spec(plan.layout.spec_id).fields.empty();
    return rows >= (is_split ? kSliceRows / 4 : kLeastPieceRows) || bytes >= slice_bytes / 4;
  }

  /// Dictionaries and defaults make rows larger than their batch, so a few are also tried.
  int64_t estimate_bytes(const arrow::RecordBatch& batch) const {
    constexpr int32_t kTrialRows = 64;
    const int64_t given =
        arrow::util::ReferencedBufferSize(batch).ValueOr(arrow::util::TotalBufferSize(batch));
    const int64_t trials = batch.num_rows() / kTrialRows;
    if (trials < 16) return given;
    return std::max(given, trials * shred(plan.parquet.fields, batch, 0, kTrialRows, pool).bytes());
  }

  std::vector<PartitionRows> arrange(ShreddedRows rows) const {
    if (!sort_keys.empty()) rows.columns.push_back(sort_keys.encode(rows));
    if (plan.layout.partition) return {PartitionRows{*plan.layout.partition, std::move(rows)}};
    return partitioner.split(rows, pool);
  }

  void prepare(const arrow::RecordBatch& batch, int64_t first_row, int64_t count,
               PreparedRows::Parts& parts) const {
    throw_if_stopped(stop);
    ShreddedRows rows =
        shred(plan.parquet.fields, batch, first_row, static_cast<int32_t>(count), pool);
    if (is_enough(count, rows.bytes())) {
      parts.partitions = arrange(std::move(rows));
    } else {
      parts.few = std::move(rows);
    }
  }

  void add(PreparedRows::Parts parts) {
    if (parts.few) {
      staged_rows += parts.few->rows();
      staged_bytes += parts.few->bytes();
      staged.push_back(std::move(*parts.few));
    }
    if (!parts.partitions.empty() || is_enough(staged_rows / 2, staged_bytes / 2) ||
        staged.size() == kMostStagedBatches) {
      add_staged();
      hold(std::move(parts.partitions));
    }
  }

  void add_staged() {
    if (staged.empty()) return;
    staged_rows = staged_bytes = 0;
    hold(arrange(concatenate(std::exchange(staged, {}), pool)));
  }

  void hold(std::vector<PartitionRows> parts) {
    if (!parts.empty()) last_parts = std::ssize(parts);
    z_order.empty() ? buffers.add(std::move(parts)) : z_order.add(std::move(parts));
  }

  /// Runs `action` alone. After a failure rows may be missing, so all that follows fails too.
  template <typename Action>
  void exclusively(Action action) {
    const std::scoped_lock lock(mutex);
    if (failure) std::rethrow_exception(failure);
    try {
      throw_if_stopped(stop);
      if (finished) fail(ErrorKind::Invalid, "the write has already finished");
      action();
    } catch (...) {
      failure = std::current_exception();
      throw;
    }
  }

  void spoil(const std::exception_ptr& cause) {
    const std::scoped_lock lock(mutex);
    if (!failure) failure = cause;
  }

  const TableState table;
  const std::stop_token stop;
  ThreadPool& pool;
  const int64_t slice_bytes;
  const int64_t scattered_bytes;
  const WritePlan plan;
  const Partitioner partitioner;
  const SortKeys sort_keys;

  /// The number of partitions in the last slice.
  std::atomic<int64_t> last_parts = 0;

  std::mutex mutex;
  std::exception_ptr failure;
  bool finished = false;
  std::vector<ShreddedRows> staged;
  int64_t staged_rows = 0;
  int64_t staged_bytes = 0;
  ZOrder z_order;
  PartitionBuffers buffers;
};

TableWriter::TableWriter(const TableState& table, std::stop_token stop)
    : TableWriter(table, data_layout(*table.metadata), std::move(stop)) {}

TableWriter::TableWriter(TableState table, FileLayout layout, std::stop_token stop)
    : state_(std::make_unique<State>(std::move(table), std::move(layout), std::move(stop))) {}

TableWriter::~TableWriter() = default;

void TableWriter::write(const std::shared_ptr<arrow::RecordBatch>& batch) {
  const int64_t rows = batch->num_rows();
  if (rows == 0) return;
  try {
    // Equal slices, so that the last is not a small one.
    const int64_t slices =
        std::max(rows / kSliceRows, state_->estimate_bytes(*batch) / state_->slice_bytes) + 1;
    const int64_t step = (rows + slices - 1) / slices;
    for (int64_t first = 0; first < rows; first += step) {
      PreparedRows prepared;
      state_->prepare(*batch, first, std::min(step, rows - first), *prepared.parts_);
      write(std::move(prepared));
    }
  } catch (...) {
    state_->spoil(std::current_exception());
    throw;
  }
}

PreparedRows TableWriter::prepare(const arrow::RecordBatch& batch) const {
  PreparedRows prepared;
  if (batch.num_rows() > 0) state_->prepare(batch, 0, batch.num_rows(), *prepared.parts_);
  return prepared;
}

bool TableWriter::can_prepare(const arrow::RecordBatch& batch) const {
  return batch.num_rows() <= kSliceRows && state_->estimate_bytes(batch) <= state_->slice_bytes;
}

void TableWriter::write(PreparedRows rows) {
  const auto parts = std::move(rows.parts_);
  state_->exclusively([&] { state_->add(std::move(*parts)); });
}

std::vector<DataFile> TableWriter::finish() {
  std::vector<DataFile> files;
  state_->exclusively([&] {
    state_->add_staged();
    state_->z_order.drain([&](std::vector<PartitionRows> parts) {
      throw_if_stopped(state_->stop);
      state_->buffers.add(std::move(parts));
    });
    files = state_->buffers.finish();
    state_->finished = true;
  });
  return files;
}

void validate_write_properties(const TableMetadata& metadata) {
  check_write_properties(metadata.properties);
}

}  // namespace serac
