#include "ingest/source/feed.h"

#include <algorithm>
#include <utility>

namespace serac::ingestion {
namespace {

constexpr size_t kChunkBytes = 1 << 20;

void copy_into(std::vector<char>& memory, std::optional<std::string_view>& bytes) {
  if (!bytes) return;
  const size_t start = memory.size();
  memory.insert(memory.end(), bytes->begin(), bytes->end());
  bytes.emplace(memory.data() + start, bytes->size());
}

}  // namespace

Feed::Feed(Offsets start, int64_t batch_bytes, Reader reader)
    : batch_bytes_(batch_bytes),
      batch_{.starts = start, .ends = std::move(start)},
      thread_(
          [this, reader = std::move(reader)](const std::stop_token& stop) { run(reader, stop); }) {}

void Feed::run(const Reader& reader, const std::stop_token& stop) {
  reader_stop_ = stop;
  std::exception_ptr failure;
  try {
    reader(*this, stop);
  } catch (...) {
    failure = std::current_exception();
  }
  if (stop.stop_requested()) return;
  const std::lock_guard lock(mutex_);
  failure_ = failure;
  batch_.is_last = !failure;
  changed_.notify_all();
}

Batch Feed::take(std::chrono::steady_clock::time_point deadline, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, stop, deadline, [&] {
    return bytes_ >= batch_bytes_ || batch_.is_last || failure_ || is_flushed_;
  });
  is_flushed_ = false;
  if (failure_ && batch_.records == 0) std::rethrow_exception(failure_);
  Batch next{.form = batch_.form,
             .source_id = batch_.source_id,
             .partition_count = batch_.partition_count,
             .starts = batch_.ends,
             .ends = batch_.ends,
             .idle = batch_.idle,
             .is_last = batch_.is_last};
  batch_.is_full = std::exchange(bytes_, 0) >= batch_bytes_;
  changed_.notify_all();
  return std::exchange(batch_, std::move(next));
}

void Feed::close() {
  thread_.request_stop();
  if (thread_.joinable()) thread_.join();
}

int64_t Feed::lag_behind(const Offsets& committed) const {
  const std::lock_guard lock(mutex_);
  int64_t lag = 0;
  for (const auto& [partition, read] : batch_.ends) {
    const auto end = source_ends_.find(partition);
    const auto done = committed.find(partition);
    const auto start = batch_.starts.find(partition);
    const int64_t from = done != committed.end()        ? done->second.offset
                         : start != batch_.starts.end() ? start->second.offset
                                                        : 0;
    lag += std::max(end != source_ends_.end() ? end->second : 0, read.offset) - from;
  }
  return std::max<int64_t>(lag, 0);
}

void Feed::add(std::span<const Record> records) {
  std::unique_lock lock(mutex_);
  for (auto next = records.begin(); next != records.end();) {
    // Once stopped it still takes what the reader holds, since a pipe cannot give that again.
    if (bytes_ >= batch_bytes_)
      changed_.wait(lock, reader_stop_, [&] { return bytes_ < batch_bytes_; });
    const int32_t partition = next->partition;
    do {
      store(*next++);
    } while (next != records.end() && next->partition == partition && bytes_ < batch_bytes_);
    batch_.ends[partition] = std::prev(next)->next;
    batch_.idle.erase(partition);
    if (bytes_ >= batch_bytes_) changed_.notify_all();
  }
}

void Feed::store(Record record) {
  const size_t size =
      (record.key ? record.key->size() : 0) + (record.value ? record.value->size() : 0);
  std::vector<Chunk>& chunks = batch_.chunks;
  if (chunks.empty() || chunks.back().memory.size() + size > chunks.back().memory.capacity()) {
    const size_t expected = chunks.empty() ? 0 : chunks.back().records.size() * 17 / 16;
    chunks.emplace_back().memory.reserve(std::max(kChunkBytes, size));
    chunks.back().records.reserve(expected);
  }
  copy_into(chunks.back().memory, record.key);
  copy_into(chunks.back().memory, record.value);
  chunks.back().records.push_back(record);
  ++batch_.records;
  bytes_ += static_cast<int64_t>(size + sizeof record);
}

void Feed::move_to(int32_t partition, Position position) {
  const std::lock_guard lock(mutex_);
  batch_.starts.emplace(partition, position);
  batch_.ends[partition] = position;
}

void Feed::flush() {
  const std::lock_guard lock(mutex_);
  is_flushed_ = true;
  changed_.notify_all();
}

void Feed::set_form(Form form) {
  const std::lock_guard lock(mutex_);
  batch_.form = std::move(form);
}

void Feed::set_topic(std::string id, int32_t partition_count) {
  const std::lock_guard lock(mutex_);
  batch_.source_id = std::move(id);
  batch_.partition_count = partition_count;
}

void Feed::set_idle(int32_t partition, bool is_idle) {
  const std::lock_guard lock(mutex_);
  if (is_idle) {
    batch_.idle.insert(partition);
  } else {
    batch_.idle.erase(partition);
  }
}

void Feed::set_end(int32_t partition, int64_t offset) {
  const std::lock_guard lock(mutex_);
  source_ends_[partition] = offset;
}

}  // namespace serac::ingestion
