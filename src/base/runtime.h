#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/memory_budget.h"
#include "base/object_cache.h"
#include "base/thread_pool.h"
#include "serac/properties.h"

namespace serac {

namespace crypto {
class Keyring;
}

/// The resources of one catalog, and the clock and chance behind its commits, which tests replace.
struct Runtime {
  /// Reads serac.threads, serac.io-threads, serac.memory-limit and serac.temp-directory.
  explicit Runtime(Properties settings = {});

  const Properties conf;
  /// serac.memory-limit: half for the SQL engine, three eighths for `memory`, the rest for `cache`.
  const int64_t memory_limit;
  /// For spills.
  const std::string temp_directory;
  ThreadPool pool;
  /// serac.io-threads, for work that mostly waits for a network.
  ThreadPool io_pool;
  MemoryBudget memory;
  ObjectCache cache;

  /// All are thread-safe.
  std::function<int64_t()> now_ms;
  std::function<void(int64_t ms)> sleep;
  std::function<uint64_t()> random;

  /// Made on first use by keyring_of(), unless a test has put its own here.
  std::shared_ptr<crypto::Keyring> keyring;
  std::mutex keyring_mutex;

  /// A version 4 UUID, as text.
  std::string new_uuid() const;
};

}  // namespace serac
