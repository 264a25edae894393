#include "catalog/sql/writer_queue.h"

#include <sys/stat.h>

#include <format>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "support/errors.h"
#include "support/folders.h"

namespace serac {
namespace {

/// The list is not read at one moment, so a line may be missed, or come twice.
int64_t locks_on(const std::string& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  std::ifstream locks("/proc/locks");
  std::set<std::string> ranges;
  for (std::string line; std::getline(locks, line);) {
    const size_t inode = line.find(std::format(":{} ", status.st_ino));
    if (inode != line.npos && line.contains("OFDLCK")) ranges.insert(line.substr(inode));
  }
  return std::ssize(ranges);
}

TEST(WriterQueue, GivesTurnsInTheOrderOfAsking) {
  const test::TempFolder folder;
  const std::string path = folder / "queue";
  std::shared_ptr<void> first = wait_for_turn(path, "t", {});
  std::mutex mutex;
  std::vector<int> order;
  {
    std::vector<std::jthread> writers;
    for (int i = 0; i < 8; ++i) {
      writers.emplace_back([&, i] {
        const auto turn = wait_for_turn(path, "t", {});
        const std::lock_guard lock(mutex);
        order.push_back(i);
      });
      while (locks_on(path) < i + 2) std::this_thread::yield();
    }
    EXPECT_NE(wait_for_turn(path, "another table", {}), nullptr);
    first.reset();
  }
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

TEST(WriterQueue, CanBeLeft) {
  const test::TempFolder folder;
  std::shared_ptr<void> first = wait_for_turn(folder / "queue", "t", {});
  std::stop_source stop;
  stop.request_stop();
  EXPECT_FAILS(wait_for_turn(folder / "queue", "t", stop.get_token()), Cancelled, "");
  first.reset();
  EXPECT_NE(wait_for_turn(folder / "queue", "t", {}), nullptr);
}

}  // namespace
}  // namespace serac
