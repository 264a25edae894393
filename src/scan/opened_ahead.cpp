#include "scan/opened_ahead.h"

#include <algorithm>

namespace serac {

bool OpenedAhead::has_room() const {
  constexpr int64_t kMostBytes = 512 << 20;
  const Runtime& runtime = *scan_.source.table.context.runtime;
  return is_empty() || (entries_.size() < std::min<size_t>(most_entries_, runtime.io_pool.size()) &&
                        bytes_ < std::min(kMostBytes, runtime.memory.limit() / 8));
}

void OpenedAhead::add(ReadTask task, std::shared_ptr<const Expr> hint) {
  // Only a file's first row group is fetched.
  constexpr int64_t kRowGroupBytes = 128 << 20;
  Entry& entry = entries_.emplace_back(scan_.source.table.context.runtime->io_pool);
  bytes_ += entry.bytes = std::clamp<int64_t>(task.file.file_size, 0, kRowGroupBytes);
  entry.opening.run([this, &entry, task = std::move(task), hint = std::move(hint)]() mutable {
    entry.task = std::make_shared<OpenTask>(scan_, std::move(task));
    entry.task->start_fetching(*hint);
  });
}

std::shared_ptr<OpenTask> OpenedAhead::take() {
  Entry& oldest = entries_.front();
  oldest.opening.wait();
  std::shared_ptr<OpenTask> task = std::move(oldest.task);
  bytes_ -= oldest.bytes;
  entries_.pop_front();
  most_entries_ += 8;
  return task;
}

}  // namespace serac
