#include "server/process_memory.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/bytes.h"

namespace serac::server {

int64_t resident_bytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

void HeapTrimmer::trim_if_grown() {
  const int64_t resident = resident_bytes();
  trimmed_to_ = std::min(trimmed_to_, resident);
  if (resident - trimmed_to_ < std::max(64 * kMiB, trimmed_to_ / 16)) return;
  malloc_trim(0);
  trimmed_to_ = resident_bytes();
}

}  // namespace serac::server
