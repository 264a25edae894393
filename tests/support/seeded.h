#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <random>
#include <stdexcept>
#include <string>

// For tests that make up their work from a seed.

namespace serac::test {

/// Gives the same results with any standard library, which the distributions do not.
class Dice {
 public:
  explicit Dice(uint64_t seed) : bits_(seed) {}

  uint64_t bits() { return bits_(); }
  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits_() % (high - low + 1));
  }
  /// Never, for 0.
  bool one_in(int64_t count) { return count > 0 && bits_() % count == 0; }

  template <typename Items>
  const auto& pick(const Items& items) {
    return *std::next(items.begin(), between(0, std::ssize(items) - 1));
  }
  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[between(0, std::ssize(items) - 1)];
  }

 private:
  std::mt19937_64 bits_;
};

/// Serac did what it must not.
class Violation : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// Calls `run` with $SERAC_SEEDS seeds, by default `count`, from $SERAC_FIRST_SEED or else 1. A
/// seed that throws fails the test, and the third ends it. Returns how many passed.
int64_t for_each_seed(int64_t count, const std::function<void(uint64_t seed)>& run);

/// Has TempFolder use memory, where syncs cost nothing, if the machine allows. Call it while there
/// is one thread.
void keep_temp_folders_in_memory();

}  // namespace serac::test
