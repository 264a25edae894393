#include "write/row_group_encoder.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "base/cancellation.h"
#include "datafile/avro/writer.h"
#include "write/parallel_columns.h"

namespace serac {
namespace {

/// A smaller Parquet row group is one task, and a larger one a task for each column.
constexpr int64_t kSmallGroupBytes = int64_t{1} << 20;

}  // namespace

struct RowGroupEncoder::Job {
  PartitionFiles& files;
  int64_t number = 0;
  bool is_last = false;
  std::vector<std::vector<ShreddedColumn>> columns{};
  EncodedRowGroup encoded{};
  std::atomic<size_t> columns_left = 0;

  void take(std::vector<ShreddedRows> pieces) {
    for (ShreddedRows& piece : pieces) {
      for (size_t column = 0; column < columns.size(); ++column) {
        columns[column].push_back(std::move(piece.columns[column]));
      }
    }
  }
  void deliver() { files.add(number, std::move(encoded), is_last); }
};

RowGroupEncoder::RowGroupEncoder(const WritePlan& plan, Runtime& runtime, SpillFile& spill,
                                 int64_t memory, std::stop_token stop)
    : plan_(plan),
      row_levels_(plan.format == FileFormat::Parquet ? FieldLevels()
                                                     : levels_of_row(plan.layout.fields)),
      pool_(runtime.pool),
      spill_(spill),
      memory_(memory),
      stop_(std::move(stop)),
      queued_(runtime.memory),
      tasks_(runtime.pool) {}

void RowGroupEncoder::submit(PendingRows rows, PartitionFiles& files, int64_t number,
                             bool is_last) {
  const size_t columns = rows.rows == 0 ? 0 : plan_.parquet.columns.size();
  const auto job = std::make_shared<Job>(files, number, is_last);
  job->columns.resize(columns);
  job->encoded = {rows.rows, std::vector<EncodedChunk>(columns)};

  if (plan_.format != FileFormat::Parquet && rows.rows > 0) {
    const int64_t bytes = rows.bytes;
    start(bytes, [this, job, rows = std::move(rows)]() mutable {
      job->encoded = encode_together(std::move(rows));
      job->deliver();
    });
  } else if (!rows.spilled.empty() || rows.bytes < kSmallGroupBytes) {
    const int64_t bytes = rows.bytes;
    start(bytes,
          [this, job, rows = std::move(rows)]() mutable { encode_whole(*job, std::move(rows)); });
  } else {
    job->take(std::move(rows.pieces));
    job->columns_left = columns;
    // The largest first, so that no thread is left alone with one at the end.
    std::vector<std::pair<int64_t, size_t>> sizes(columns);
    for (size_t column = 0; column < columns; ++column) {
      sizes[column].second = column;
      for (const ShreddedColumn& part : job->columns[column]) sizes[column].first += part.bytes();
    }
    std::ranges::sort(sizes, std::greater());
    for (const auto& [bytes, column] : sizes) {
      start(bytes, [this, job, column] {
        encode_column(*job, column);
        if (--job->columns_left == 0) job->deliver();
      });
    }
  }

  for (size_t allowed = std::numeric_limits<size_t>::max();;) {
    tasks_.wait(allowed);
    const std::scoped_lock lock(mutex_);
    if (queued_.bytes() <= memory_) return;
    allowed = unfinished_ - 1;
  }
}

void RowGroupEncoder::wait() { tasks_.wait(); }

void RowGroupEncoder::start(int64_t bytes, std::move_only_function<void()> work) {
  const std::scoped_lock lock(mutex_);
  tasks_.run([this, bytes, work = std::move(work)]() mutable {
    work();
    const std::scoped_lock finished(mutex_);
    queued_.resize(queued_.bytes() - bytes);
    --unfinished_;
  });
  queued_.resize(queued_.bytes() + bytes);
  ++unfinished_;
}

void RowGroupEncoder::encode_column(Job& job, size_t column) {
  throw_if_stopped(stop_);
  job.encoded.chunks[column] =
      encode_chunk(plan_.parquet.columns[column], plan_.parquet.options[column],
                   std::exchange(job.columns[column], {}));
}

void RowGroupEncoder::encode_whole(Job& job, PendingRows rows) {
  for (const SpillFile::Extent extent : rows.spilled) job.take(spill_.take_rows(extent));
  job.take(std::move(rows.pieces));
  for_each_column(pool_, job.columns.size(), rows.bytes < kSmallGroupBytes ? 0 : rows.rows,
                  [&](size_t column) { encode_column(job, column); });
  job.deliver();
}

EncodedRowGroup RowGroupEncoder::encode_together(PendingRows rows) {
  throw_if_stopped(stop_);
  std::vector<ShreddedRows> pieces;
  for (const SpillFile::Extent extent : rows.spilled) {
    std::ranges::move(spill_.take_rows(extent), std::back_inserter(pieces));
  }
  std::ranges::move(rows.pieces, std::back_inserter(pieces));
  EncodedRowGroup group = summarize_rows(plan_.parquet.columns, pieces);
  group.body = plan_.format == FileFormat::Orc ? encode_orc(row_levels_, plan_.orc, pieces)
                                               : encode_avro(row_levels_, plan_.avro, pieces);
  return group;
}

}  // namespace serac
