#pragma once

#include <cstdint>

namespace serac::server {

int64_t resident_bytes();

/// Freed memory stays in the arena that it came from, so a cache that one thread filled and another
/// turns over would be held twice.
class HeapTrimmer {
 public:
  /// Gives free pages back to the system, if the process has grown much since the last time.
  void trim_if_grown();

 private:
  int64_t trimmed_to_ = resident_bytes();
};

}  // namespace serac::server
