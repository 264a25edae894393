#pragma once

#include <atomic>
#include <cstdint>

namespace serac {

/// Counts the large buffers that Serac holds. Nothing is refused: whoever finds the budget
/// exceeded flushes or spills. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(int64_t limit) : limit_(limit) {}

  int64_t limit() const { return limit_; }
  int64_t used() const { return used_.load(std::memory_order_relaxed); }
  bool exceeded() const { return used() > limit_; }

 private:
  friend class Reservation;
  int64_t limit_;
  std::atomic<int64_t> used_ = 0;
};

/// One holder's share of a budget, given back on destruction. Not thread-safe.
class Reservation {
 public:
  explicit Reservation(MemoryBudget& budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  ~Reservation() { resize(0); }

  int64_t bytes() const { return bytes_; }
  void resize(int64_t bytes) {
    budget_.used_.fetch_add(bytes - bytes_, std::memory_order_relaxed);
    bytes_ = bytes;
  }

 private:
  MemoryBudget& budget_;
  int64_t bytes_ = 0;
};

}  // namespace serac
