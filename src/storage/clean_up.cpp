#include "storage/clean_up.h"

#include <vector>

namespace serac {

void clean_up(FileIO& io, std::span<const std::string> locations) noexcept {
  try {
    std::vector<std::string> remote;
    for (const std::string& location : locations) {
      is_remote(location) ? remote.push_back(location) : io.remove_quietly(location);
    }
    io.remove_many(remote);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a file that stays is only an orphan
  }
}

}  // namespace serac
