#include "base/runtime.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"

namespace serac {
namespace {

constexpr std::string_view kThreads = "serac.threads";
constexpr std::string_view kIoThreads = "serac.io-threads";
constexpr std::string_view kMemoryLimit = "serac.memory-limit";
constexpr std::string_view kTempDirectory = "serac.temp-directory";
constexpr int64_t kMaxThreads = 1024;
constexpr int64_t kMinMemoryLimit = 1 << 20;

Properties checked(Properties conf) {
  const std::vector<std::string> known{std::string(kThreads), std::string(kIoThreads),
                                       std::string(kMemoryLimit), std::string(kTempDirectory),
                                       "serac.orphans.min-age-ms"};
  for (const auto& [key, value] : conf) {
    if (key.starts_with("serac.") && !std::ranges::contains(known, key)) {
      fail(ErrorKind::Invalid, "there is no setting {}; there are {}", key, join(known, ", "));
    }
  }
  return conf;
}

int thread_count(const Properties& conf) {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return static_cast<int>(std::min(integer_property(conf, kThreads, cores, 1), kMaxThreads));
}

/// The machine's memory, or its container's if that is less.
int64_t available_memory() {
  const int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  std::string container;
  std::ifstream("/sys/fs/cgroup/memory.max") >> container;
  return std::min(physical, parse_integer(container).value_or(physical));
}

int64_t memory_limit_of(const Properties& conf) {
  const int64_t limit = size_property(conf, kMemoryLimit, available_memory() / 4 * 3);
  if (limit < kMinMemoryLimit) fail(ErrorKind::Invalid, "{} must be at least 1MiB", kMemoryLimit);
  return limit;
}

std::string temp_directory_of(const Properties& conf) {
  const std::string usual = environment_variable("TMPDIR");
  return std::string(find_property(conf, kTempDirectory).value_or(usual.empty() ? "/tmp" : usual));
}

int64_t system_now_ms() {
  using std::chrono::milliseconds;
  return duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// From the kernel each time: a generator's state would be copied by fork(), and names would clash.
uint64_t system_random() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) fail(ErrorKind::Io, "the system gives no random bytes");
  return bits;
}

}  // namespace

Runtime::Runtime(Properties settings)
    : conf(checked(std::move(settings))),
      memory_limit(memory_limit_of(conf)),
      temp_directory(temp_directory_of(conf)),
      pool(thread_count(conf)),
      io_pool(static_cast<int>(std::min(integer_property(conf, kIoThreads, 32, 1), kMaxThreads))),
      memory(memory_limit / 8 * 3),
      cache(memory_limit / 8),
      now_ms(system_now_ms),
      sleep([](int64_t ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }),
      random(system_random) {}

std::string Runtime::new_uuid() const {
  const uint64_t high = (random() & ~uint64_t{0xF000}) | 0x4000;
  const uint64_t low = (random() >> 2) | (uint64_t{1} << 63);
  return std::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xFFFF,
                     high & 0xFFFF, low >> 48, low & 0xFFFF'FFFF'FFFF);
}

}  // namespace serac
