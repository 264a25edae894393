#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>

#include "base/cancellation.h"
#include "datafile/arrow_stream.h"
#include "datafile/arrow_types.h"
#include "scan/table_reader.h"

namespace serac {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

/// How far a split may be decoded ahead of the consumer.
constexpr int64_t kMaxQueuedBytes = 32 << 20;
/// Under a limit, the consumer takes this many steps alone, which is often all that it needs.
constexpr int64_t kStepsBeforeHelp = 16;

/// The consumer and its helpers take the same steps, each of which plans one split or decodes one
/// batch. Helpers never wait: they end when there is no step to take, and are started again.
class OrderedReader {
 public:
  OrderedReader(ScanSource source, std::vector<Field> columns, std::optional<int64_t> limit)
      : runtime_(source.table.context.runtime),
        stop_(source.stop),
        reader_(std::move(source), {.columns = std::move(columns)}),
        rows_left_(limit.value_or(std::numeric_limits<int64_t>::max())),
        steps_alone_(limit ? kStepsBeforeHelp : 0),
        memory_(runtime_->memory),
        helpers_(runtime_->pool) {}

  ~OrderedReader() {
    const std::lock_guard lock(mutex_);
    rows_left_ = 0;
  }

  BatchPtr next() {
    std::unique_lock lock(mutex_);
    while (rows_left_ > 0 && !(is_planned_ && queues_.empty())) {
      throw_if_stopped(stop_);
      Queue* front = queues_.empty() ? nullptr : &queues_.front();
      if (front != nullptr && !front->batches.empty()) return pop(*front);
      if (front != nullptr && front->is_done) {
        if (front->failure) std::rethrow_exception(front->failure);
        queues_.pop_front();
        continue;
      }
      start_helpers();
      if (!step(lock)) changed_.wait(lock);
    }
    return nullptr;
  }

 private:
  struct Queue {
    std::unique_ptr<Split> split;
    std::deque<std::pair<BatchPtr, int64_t>> batches;
    int64_t bytes = 0;
    bool is_busy = false;
    bool is_done = false;
    std::exception_ptr failure;
  };

  BatchPtr pop(Queue& queue) {
    auto [batch, bytes] = std::move(queue.batches.front());
    queue.batches.pop_front();
    queue.bytes -= bytes;
    memory_.resize(memory_.bytes() - bytes);
    if (batch->num_rows() > rows_left_) batch = batch->Slice(0, rows_left_);
    rows_left_ -= batch->num_rows();
    if (rows_left_ > 0) start_helpers();
    return batch;
  }

  void start_helpers() {
    for (; steps_alone_ <= 0 && helper_count_ + 1 < runtime_->pool.size(); ++helper_count_) {
      helpers_.run([this] {
        std::unique_lock lock(mutex_);
        while (rows_left_ > 0 && step(lock)) {
        }
        --helper_count_;
      });
    }
  }

  Queue* find_work() {
    const bool has_room = !runtime_->memory.exceeded();
    for (Queue& queue : queues_) {
      const bool is_awaited = &queue == &queues_.front() && queue.batches.empty();
      if (queue.is_busy || queue.is_done) continue;
      if (is_awaited || (has_room && queue.bytes < kMaxQueuedBytes)) return &queue;
    }
    if (is_planned_ || is_planning_ || std::ssize(queues_) >= 2 * runtime_->pool.size())
      return nullptr;
    is_planning_ = true;
    return &queues_.emplace_back();
  }

  /// False if there is nothing to do for now.
  bool step(std::unique_lock<std::mutex>& lock) {
    Queue* queue = find_work();
    if (queue == nullptr) return false;
    --steps_alone_;
    queue->is_busy = true;
    const bool plans = !queue->split;
    BatchPtr batch;
    lock.unlock();
    try {
      if (plans) {
        queue->split = reader_.next_split();
      } else if (batch = queue->split->next(); !batch) {
        queue->split = nullptr;
      }
    } catch (...) {
      queue->failure = std::current_exception();
      queue->split = nullptr;
    }
    const int64_t bytes = batch ? sizeof(*batch) + arrow::util::TotalBufferSize(*batch) : 0;
    lock.lock();
    queue->is_busy = false;
    queue->is_done = !queue->split;
    if (plans) is_planning_ = false;
    if (queue->is_done && (plans || queue->failure)) is_planned_ = true;
    if (batch) queue->batches.emplace_back(std::move(batch), bytes);
    queue->bytes += bytes;
    memory_.resize(memory_.bytes() + bytes);
    changed_.notify_one();
    return true;
  }

  const std::shared_ptr<Runtime> runtime_;
  const std::stop_token stop_;
  TableReader reader_;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// One for each split that is under way, in order.
  std::deque<Queue> queues_;
  int64_t rows_left_;
  int64_t steps_alone_;
  bool is_planning_ = false;
  bool is_planned_ = false;
  int helper_count_ = 0;
  Reservation memory_;
  /// Last, so that the helpers end before anything that they use.
  TaskGroup helpers_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> read_in_order(ScanSource source,
                                                        std::vector<Field> columns,
                                                        std::optional<int64_t> limit) {
  auto reader = std::make_unique<OrderedReader>(std::move(source), columns, limit);
  return make_batch_reader(to_arrow(columns),
                           [reader = std::move(reader)] { return reader->next(); });
}

}  // namespace serac
