#include "modify/found_rows.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace serac {

int64_t FoundRows::add(std::string_view file, std::span<const int64_t> positions) {
  if (positions.empty()) return 0;
  if (std::ranges::min(positions) < 0) {
    fail(ErrorKind::Invalid, "a row of '{}' has a negative position", file);
  }
  const std::lock_guard lock(mutex_);
  auto entry = by_file_.find(file);
  if (entry == by_file_.end())
    entry = by_file_.emplace(file, std::make_shared<PositionSet>()).first;
  PositionSet& known = *entry->second;
  const int64_t before = known.size();
  known.add(positions);
  return known.size() - before;
}

void FoundRows::match(const std::vector<ScanTask>& tasks, std::vector<FileLoss>& losses) {
  for (const ScanTask& task : tasks) {
    const auto entry = by_file_.find(task.file.path);
    if (entry == by_file_.end()) continue;
    const int64_t rows = task.file.record_count;
    if (entry->second->count_below(rows) != entry->second->size()) {
      fail(ErrorKind::Invalid, "a position lies beyond the {} rows of '{}'", rows, task.file.path);
    }
    losses.push_back({task, entry->second});
  }
  // Only now, so that a file that is listed twice comes to light.
  for (const FileLoss& loss : losses) by_file_.erase(loss.task.file.path);
}

}  // namespace serac
