#include "catalog/sql/writer_queue.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <thread>
#include <utility>

#include "base/cancellation.h"
#include "base/compression.h"
#include "storage/descriptor.h"

namespace serac {
namespace {

/// A key's bytes are one for the turn itself, and then one for each place in its queue.
constexpr off_t kBytesPerKey = off_t{1} << 30;

struct flock range_of(off_t start, off_t length) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
}

/// Some byte from `begin` to before `end` that another holds.
std::optional<off_t> find_held(const Descriptor& file, off_t begin, off_t end) {
  struct flock range = range_of(begin, end - begin);
  if (begin >= end || ::fcntl(file.get(), F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK) {
    return std::nullopt;
  }
  return std::max(begin, range.l_start + range.l_len - 1);
}

bool try_to_lock(const Descriptor& file, off_t byte) {
  struct flock range = range_of(byte, 1);
  return ::fcntl(file.get(), F_OFD_SETLK, &range) == 0;
}

bool was_held() { return errno == EAGAIN || errno == EACCES; }

/// Takes the place after the last. Nothing where the file cannot be locked.
std::optional<off_t> join_queue(const Descriptor& file, off_t first, off_t end) {
  for (off_t place = first; place < end;) {
    if (const std::optional<off_t> held = find_held(file, place, end)) {
      place = *held + 1;
    } else if (try_to_lock(file, place)) {
      return place;
    } else if (!was_held()) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

std::shared_ptr<void> wait_for_turn(const std::string& path, std::string_view key,
                                    const std::stop_token& stop) {
  using namespace std::chrono_literals;
  auto file =
      std::make_shared<Descriptor>(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  const off_t turn = crc32(key) * kBytesPerKey;
  const std::optional<off_t> place = join_queue(*file, turn + 1, turn + kBytesPerKey);
  if (!place) return nullptr;

  // It polls, since a blocking lock could be neither cancelled nor given up.
  auto last_progress = std::chrono::steady_clock::now();
  std::optional<off_t> last_ahead;
  for (;;) {
    const std::optional<off_t> ahead = find_held(*file, turn + 1, *place);
    if (!ahead && try_to_lock(*file, turn)) return file;
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(last_ahead, ahead) != ahead) last_progress = now;
    if (now - last_progress > kLongestTurn) return nullptr;
    throw_if_stopped(stop);
    const bool is_next = !find_held(*file, turn + 1, *place - 1);
    std::this_thread::sleep_for(is_next && now - last_progress < 50ms ? 100us : 2000us);
  }
}

}  // namespace serac
