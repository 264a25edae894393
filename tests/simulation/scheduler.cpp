#include "simulation/scheduler.h"

#include <utility>
#include <vector>

namespace serac::simulation {

void Scheduler::spawn(std::function<void()> body) {
  Task& task = tasks_.emplace_back();
  task.thread = std::jthread([this, &task, body = std::move(body)]() mutable {
    wait_for_baton(task);
    std::exchange(body, nullptr)();
    task.has_ended = true;
    hand_over();
  });
}

void Scheduler::run() {
  hand_over();
  wait_for_baton(outside_);
}

void Scheduler::yield(std::function<bool()> is_ready) {
  Task& task = *running_;
  task.is_ready = std::move(is_ready);
  hand_over();
  wait_for_baton(task);
  task.is_ready = nullptr;
}

Scheduler::Task* Scheduler::choose() {
  std::vector<Task*> ready;
  Task* waiting = nullptr;
  for (Task& task : tasks_) {
    if (task.has_ended) continue;
    if (!task.is_ready || task.is_ready()) {
      ready.push_back(&task);
    } else {
      waiting = &task;
    }
  }
  if (!ready.empty()) return dice_.pick(ready);
  if (waiting == nullptr) return &outside_;
  has_deadlocked_ = true;
  return waiting;
}

void Scheduler::hand_over() {
  Task* next = choose();
  {
    const std::lock_guard lock(mutex_);
    running_ = next;
  }
  next->chosen.notify_one();
}

void Scheduler::wait_for_baton(Task& task) {
  std::unique_lock lock(mutex_);
  task.chosen.wait(lock, [&] { return running_ == &task; });
}

}  // namespace serac::simulation
