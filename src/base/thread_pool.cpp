#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace serac {

/// Guarded by the pool's mutex.
struct TaskGroup::State {
  using Tasks = std::deque<std::move_only_function<void()>>;

  Tasks pending;
  size_t running = 0;
  std::exception_ptr failure;
  std::condition_variable changed;

  /// Tasks run and are destroyed without the lock, since either may use the pool.
  void run_next(std::unique_lock<std::mutex>& lock) {
    auto task = std::move(pending.front());
    pending.pop_front();
    ++running;
    lock.unlock();
    std::exception_ptr thrown;
    try {
      task();
    } catch (...) {
      thrown = std::current_exception();
    }
    task = nullptr;
    lock.lock();
    if (!failure) failure = std::move(thrown);
    --running;
    changed.notify_all();
  }

  bool has_work() const { return !pending.empty() && !failure; }
};

struct ThreadPool::Shared {
  std::mutex mutex;
  std::condition_variable work_arrived;
  /// One for each task given. A group's own waiter may have run the task meanwhile.
  std::deque<std::shared_ptr<TaskGroup::State>> tickets;
  bool closing = false;
  size_t idle = 0;
  std::vector<std::jthread> workers;

  void work() {
    std::unique_lock lock(mutex);
    while (true) {
      ++idle;
      work_arrived.wait(lock, [&] { return closing || !tickets.empty(); });
      --idle;
      if (closing) return;
      const auto group = std::move(tickets.front());
      tickets.pop_front();
      if (group->has_work()) group->run_next(lock);
    }
  }
};

ThreadPool::ThreadPool(int size) : size_(std::max(size, 1)), shared_(std::make_unique<Shared>()) {}

ThreadPool::~ThreadPool() {
  const std::lock_guard lock(shared_->mutex);
  shared_->closing = true;
  shared_->work_arrived.notify_all();
}

void ThreadPool::for_each(size_t count, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) task(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  TaskGroup helpers(*this);
  for (size_t i = 1; i < std::min<size_t>(count, size_); ++i) helpers.run(drain);
  drain();
  helpers.wait();
}

TaskGroup::TaskGroup(ThreadPool& pool) : pool_(pool), state_(std::make_shared<State>()) {}

TaskGroup::~TaskGroup() {
  State::Tasks dropped;
  std::unique_lock lock(pool_.shared_->mutex);
  // A running task may add more.
  while (state_->running > 0 || !state_->pending.empty()) {
    std::ranges::move(state_->pending, std::back_inserter(dropped));
    state_->pending.clear();
    if (state_->running > 0) state_->changed.wait(lock);
  }
}

void TaskGroup::run(std::move_only_function<void()> task) {
  ThreadPool::Shared& shared = *pool_.shared_;
  const std::lock_guard lock(shared.mutex);
  state_->pending.push_back(std::move(task));
  state_->changed.notify_all();
  if (pool_.size() == 1) return;
  if (shared.tickets.size() >= shared.idle && std::ssize(shared.workers) < pool_.size() - 1) {
    shared.workers.emplace_back([&shared] { shared.work(); });
  }
  shared.tickets.push_back(state_);
  shared.work_arrived.notify_one();
}

bool TaskGroup::run_one() {
  std::unique_lock lock(pool_.shared_->mutex);
  if (!state_->has_work()) return false;
  state_->run_next(lock);
  return true;
}

void TaskGroup::wait(size_t unfinished) {
  std::unique_lock lock(pool_.shared_->mutex);
  State& state = *state_;
  while (state.failure ? state.running > 0 : state.pending.size() + state.running > unfinished) {
    if (state.has_work()) {
      state.run_next(lock);
    } else {
      state.changed.wait(lock);
    }
  }
  if (state.failure) std::rethrow_exception(state.failure);
}

}  // namespace serac
