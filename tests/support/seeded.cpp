#include "support/seeded.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

namespace serac::test {
namespace {

int64_t number_in(const char* variable, int64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoll(text);
}

}  // namespace

int64_t for_each_seed(int64_t count, const std::function<void(uint64_t)>& run) {
  const int64_t first = number_in("SERAC_FIRST_SEED", 1);
  const int64_t end = first + number_in("SERAC_SEEDS", count);
  int64_t passed = 0;
  for (int64_t seed = first, failed = 0; seed < end && failed < 3; ++seed) {
    try {
      run(seed);
      ++passed;
    } catch (const std::exception& error) {
      ++failed;
      ADD_FAILURE() << error.what() << "\nTo repeat it: SERAC_FIRST_SEED=" << seed
                    << " SERAC_SEEDS=1";
    }
  }
  return passed;
}

void keep_temp_folders_in_memory() {
  if (::access("/dev/shm", W_OK) == 0) ::setenv("TMPDIR", "/dev/shm", 1);
}

}  // namespace serac::test
