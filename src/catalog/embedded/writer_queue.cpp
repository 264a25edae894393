#include "catalog/embedded/writer_queue.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include "base/cancellation.h"
#include "base/compression.h"
#include "storage/descriptor.h"

namespace serac {

std::shared_ptr<void> wait_for_turn(const std::string& path, std::string_view key,
                                    const std::stop_token& stop) {
  using namespace std::chrono_literals;
  auto file =
      std::make_shared<Descriptor>(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = crc32(key), .l_len = 1};
  // It polls, since a blocking lock could be neither cancelled nor given up.
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  for (auto pause = 100us; ::fcntl(file->get(), F_OFD_SETLK, &range) != 0;) {
    if ((errno != EAGAIN && errno != EACCES) || std::chrono::steady_clock::now() > deadline) {
      return nullptr;
    }
    throw_if_stopped(stop);
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, 2000us);
  }
  return file;
}

}  // namespace serac
