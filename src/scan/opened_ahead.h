#pragma once

#include <deque>
#include <memory>

#include "scan/task_reader.h"

namespace serac {

/// Tasks whose files are opened, and begin to arrive, in the background. It takes few at first, so
/// that a reader that stops early has fetched little. Not thread-safe.
class OpenedAhead {
 public:
  explicit OpenedAhead(ScanReading& scan) : scan_(scan) {}

  bool is_empty() const { return entries_.empty(); }
  bool has_room() const;
  void add(ReadTask task, std::shared_ptr<const Expr> hint);
  /// The oldest, once it is open.
  std::shared_ptr<OpenTask> take();

 private:
  struct Entry {
    explicit Entry(ThreadPool& pool) : opening(pool) {}

    int64_t bytes = 0;
    std::shared_ptr<OpenTask> task;
    TaskGroup opening;
  };

  ScanReading& scan_;
  std::deque<Entry> entries_;
  size_t most_entries_ = 8;
  int64_t bytes_ = 0;
};

}  // namespace serac
