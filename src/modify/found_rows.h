#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "modify/file_losses.h"

namespace serac {

/// Rows by their file and position.
class FoundRows {
 public:
  /// Returns how many are new. Thread-safe.
  int64_t add(std::string_view file, std::span<const int64_t> positions);

  /// Moves the rows that lie in these tasks' files to `losses`.
  void match(const std::vector<ScanTask>& tasks, std::vector<FileLoss>& losses);

  bool empty() const { return by_file_.empty(); }
  const std::string& first_file() const { return by_file_.begin()->first; }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<PositionSet>, std::less<>> by_file_;
};

}  // namespace serac
