#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace serac {

/// Runs work on up to size() threads, the caller's included. Threads start on first use. A waiting
/// caller runs its own pending tasks, so work may nest, and a pool of size 1 is deterministic.
class ThreadPool {
 public:
  explicit ThreadPool(int size);
  ~ThreadPool();

  int size() const { return size_; }

  /// Calls `task` for 0 to count - 1. After one throws no more start, and its exception is
  /// rethrown.
  void for_each(size_t count, const std::function<void(size_t)>& task);

 private:
  friend class TaskGroup;
  struct Shared;
  int size_;
  std::unique_ptr<Shared> shared_;
};

/// Tasks that run in the background, started in the order given. Thread-safe. Destruction drops
/// those that have not started and waits for the rest.
class TaskGroup {
 public:
  explicit TaskGroup(ThreadPool& pool);
  TaskGroup(const TaskGroup&) = delete;
  ~TaskGroup();

  void run(std::move_only_function<void()> task);
  /// Helps until at most `unfinished` tasks are left. Rethrows the first failure, after which no
  /// more tasks start.
  void wait(size_t unfinished = 0);
  /// Runs the next task on this thread. Returns false if none is waiting to start.
  bool run_one();

 private:
  friend struct ThreadPool::Shared;
  struct State;
  ThreadPool& pool_;
  std::shared_ptr<State> state_;
};

}  // namespace serac
