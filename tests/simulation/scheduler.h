#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "support/seeded.h"

namespace serac::simulation {

/// Runs tasks one at a time, each on its own thread, in an order that only the dice decide.
class Scheduler {
 public:
  explicit Scheduler(test::Dice& dice) : dice_(dice) {}

  /// Before run(), or from a task. The body must not throw.
  void spawn(std::function<void()> body);
  /// Returns when all tasks have ended.
  void run();

  /// From a task: lets any task go on, this one among them once it is ready.
  void yield(std::function<bool()> is_ready = {});
  /// Whether all tasks ever waited at once. One of them was then let go.
  bool has_deadlocked() const { return has_deadlocked_; }

 private:
  struct Task {
    std::function<bool()> is_ready;
    bool has_ended = false;
    std::condition_variable chosen;
    std::jthread thread;
  };

  Task* choose();
  void hand_over();
  void wait_for_baton(Task& task);

  test::Dice& dice_;
  std::mutex mutex_;
  Task* running_ = nullptr;
  bool has_deadlocked_ = false;
  /// Stands for the caller of run().
  Task outside_;
  std::deque<Task> tasks_;
};

}  // namespace serac::simulation
