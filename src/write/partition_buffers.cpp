#include "write/partition_buffers.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "base/bytes.h"
#include "base/cancellation.h"

namespace serac {
namespace {

/// Holding more unsorted rows than this would not make files better or writing faster.
constexpr int64_t kMostUnsortedBytes = 256 * kMiB;
/// Enough queued work to keep a thread busy.
constexpr int64_t kQueuedBytesPerThread = 32 * kMiB;
/// Rather than make a row group smaller than both of these, rows are spilled.
constexpr int64_t kLeastGroupRows = 100'000;
constexpr int64_t kLeastGroupBytes = 8 * kMiB;
/// A partition that gets none of this many rows has probably had all of its own.
constexpr int64_t kIdleRows = 200'000;

bool is_sizeable(const PendingRows& group) {
  return group.rows >= kLeastGroupRows || group.bytes >= kLeastGroupBytes;
}

int64_t memory_for_rows(const Runtime& runtime, const WritePlan& plan, bool sorts) {
  const int64_t share = runtime.memory.limit() / 2;
  return sorts ? share : std::min(share, std::max(kMostUnsortedBytes, 2 * plan.row_group_bytes));
}

/// With the bookkeeping, which outweighs a piece of only a few rows.
int64_t footprint(const ShreddedRows& rows) {
  constexpr int64_t kAllocationBytes = 128;
  return rows.bytes() + std::ssize(rows.columns) * (sizeof(ShreddedColumn) + kAllocationBytes);
}

}  // namespace

PartitionBuffers::PartitionBuffers(const TableState& table, const WritePlan& plan, bool sorts,
                                   std::stop_token stop)
    : runtime_(*table.context.runtime),
      plan_(plan),
      sorts_(sorts),
      stop_(std::move(stop)),
      memory_(memory_for_rows(runtime_, plan, sorts)),
      group_bytes_(std::min(plan.row_group_bytes, std::max(memory_ / 2, kMiB))),
      spill_(runtime_.temp_directory),
      sorting_{runtime_.pool, spill_, memory_, [this] { throw_if_stopped(stop_); }},
      files_(table, plan, spill_),
      held_(runtime_.memory),
      encoder_(
          plan, runtime_, spill_,
          std::min({memory_ / 2, kMostUnsortedBytes, kQueuedBytesPerThread * runtime_.pool.size()}),
          stop_) {}

void PartitionBuffers::add(std::vector<PartitionRows> parts) {
  for (const PartitionRows& part : parts) rows_added_ += part.rows.rows();
  for (PartitionRows& part : parts) {
    Buffer*& buffer = by_partition_[partition_key(part.partition)];
    if (!buffer) buffer = &buffers_.emplace_back(files_, std::move(part.partition));
    const int64_t before = buffer->held;
    if (sorts_) {
      buffer->held += footprint(part.rows) + kSortBytesPerRow * part.rows.rows();
      buffer->unsorted.push_back(std::move(part.rows));
    } else {
      add_to_group(*buffer, std::move(part.rows));
      buffer->last_fed = rows_added_;
      if (is_sizeable(buffer->group) && !std::ranges::contains(sizeable_, buffer)) {
        sizeable_.push_back(buffer);
      }
    }
    held_.resize(held_.bytes() + buffer->held - before);
  }
  submit_idle();
  // Others may have filled the shared budget, but cannot make this writer spill every piece.
  if (held_.bytes() > (runtime_.memory.exceeded() ? memory_ / 4 : memory_)) relieve_memory();
}

void PartitionBuffers::add_to_group(Buffer& buffer, ShreddedRows rows) {
  PendingRows& group = buffer.group;
  while (true) {
    const int64_t bytes = rows.bytes();
    int64_t fitting = std::min<int64_t>(rows.rows(), plan_.row_group_rows - group.rows);
    if (group.bytes + bytes > group_bytes_) {
      const int64_t bytes_per_row = bytes / rows.rows() + 1;
      fitting = std::min(fitting, std::max<int64_t>(0, group_bytes_ - group.bytes) / bytes_per_row);
    }
    const auto count = static_cast<int32_t>(std::max<int64_t>(fitting, group.rows == 0 ? 1 : 0));
    const int32_t left = rows.rows() - count;
    if (count > 0) {
      const ShreddedRows& piece =
          group.pieces.emplace_back(left == 0 ? std::exchange(rows, {}) : rows.slice(0, count));
      group.rows += count;
      group.bytes += piece.bytes();
      buffer.held += footprint(piece);
    }
    if (left == 0) return;
    submit_group(buffer, false);
    rows = rows.slice(count, left);
  }
}

void PartitionBuffers::submit_group(Buffer& buffer, bool is_last) {
  buffer.held = 0;
  encoder_.submit(std::exchange(buffer.group, {}), buffer.files, buffer.groups_submitted++,
                  is_last);
}

void PartitionBuffers::submit_idle() {
  for (Buffer* buffer : sizeable_) {
    if (!is_sizeable(buffer->group) || rows_added_ - buffer->last_fed < kIdleRows) continue;
    held_.resize(held_.bytes() - buffer->held);
    submit_group(*buffer, false);
  }
  std::erase_if(sizeable_, [](const Buffer* buffer) { return !is_sizeable(buffer->group); });
}

void PartitionBuffers::relieve_memory() {
  std::vector<Buffer*> largest;
  for (Buffer& buffer : buffers_) {
    if (buffer.held > 0) largest.push_back(&buffer);
  }
  std::ranges::stable_sort(largest, std::greater(), &Buffer::held);
  // A sort gains from long runs, and the rest from keeping what may yet fill a row group.
  const int64_t goal = held_.bytes() / 8 * (sorts_ ? 2 : 7);
  std::vector<Buffer*> spilling;
  for (Buffer* buffer : largest) {
    if (held_.bytes() <= goal) break;
    held_.resize(held_.bytes() - buffer->held);
    if (is_sizeable(buffer->group)) {
      submit_group(*buffer, false);
    } else {
      spilling.push_back(buffer);
    }
  }
  runtime_.pool.for_each(spilling.size(), [&](size_t index) { spill(*spilling[index]); });
}

void PartitionBuffers::spill(Buffer& buffer) {
  throw_if_stopped(stop_);
  if (sorts_) {
    buffer.runs.push_back(spill_sorted(std::exchange(buffer.unsorted, {}), sorting_));
  } else {
    buffer.group.spilled.push_back(spill_.put_rows(std::exchange(buffer.group.pieces, {})));
  }
  buffer.held = 0;
}

void PartitionBuffers::finish_sorting(Buffer& buffer) {
  const auto consume = [&](ShreddedRows rows) { add_to_group(buffer, std::move(rows)); };
  if (buffer.runs.empty()) {
    sort_rows(std::exchange(buffer.unsorted, {}), sorting_, consume);
  } else {
    if (!buffer.unsorted.empty()) spill(buffer);
    merge_runs(std::move(buffer.runs), sorting_, consume);
  }
  submit_group(buffer, true);
}

std::vector<DataFile> PartitionBuffers::finish() {
  if (sorts_) {
    // Small partitions are sorted side by side. A large one has the memory, and the threads, alone.
    std::vector<Buffer*> small;
    std::vector<Buffer*> large;
    for (Buffer& buffer : buffers_) {
      int64_t bytes = buffer.held;
      for (const SpillFile::Extent extent : buffer.runs | std::views::join) bytes += extent.bytes;
      (bytes <= memory_ / (4 * runtime_.pool.size()) ? small : large).push_back(&buffer);
    }
    runtime_.pool.for_each(small.size(), [&](size_t index) { finish_sorting(*small[index]); });
    const auto has_runs = [](const Buffer* buffer) { return !buffer->runs.empty(); };
    std::ranges::stable_sort(large, {}, has_runs);
    for (Buffer* buffer : large) {
      if (has_runs(buffer) && !buffer->unsorted.empty()) spill(*buffer);
    }
    for (Buffer* buffer : large) finish_sorting(*buffer);
  } else {
    for (Buffer& buffer : buffers_) {
      held_.resize(held_.bytes() - buffer.held);
      submit_group(buffer, true);
    }
  }
  encoder_.wait();
  held_.resize(0);
  throw_if_stopped(stop_);

  std::vector<DataFile> files;
  for (Buffer& buffer : buffers_)
    std::ranges::move(buffer.files.closed(), std::back_inserter(files));
  files_.keep();
  return files;
}

}  // namespace serac
