#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scan/scan_plan.h"

// Keys that several rows have, by a table's identifier fields. A search that does not fit in the
// memory budget reads the keys several times, for a share of them each time.

namespace serac {

struct Duplicates {
  struct Example {
    /// "(id = 7)"
    std::string key;
    int64_t rows = 0;
    /// Of one of the rows.
    std::string file;
  };

  int64_t keys = 0;
  /// Up to ten.
  std::vector<Example> examples{};
};

Duplicates find_duplicate_keys(const ScanSource& source);

/// Those among the keys of some files of `after` that have more rows there than in `before`.
Duplicates find_new_duplicate_keys(const ScanSource& before, const ScanSource& after,
                                   const std::vector<ScanTask>& new_files);

}  // namespace serac
