#include "follow/line_sink.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cerrno>
#include <climits>
#include <system_error>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "storage/descriptor.h"

namespace serac::following {
namespace {

bool ends_within_line(int descriptor, off_t size) {
  // The descriptor itself may be for writing only.
  const std::string path = std::format("/proc/self/fd/{}", descriptor);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char last = '\n';
  return size > 0 && file.is_open() && ::pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
}

/// As many whole lines as a pipe that has room takes at once and in one piece, or else that much of
/// a longer one.
std::string_view atomic_piece(std::string_view lines) {
  const std::string_view most = lines.substr(0, PIPE_BUF);
  const size_t last_end = most.rfind('\n');
  return last_end == std::string_view::npos ? most : most.substr(0, last_end + 1);
}

}  // namespace

LineSink::LineSink(int descriptor, bool awaits_delivery, std::stop_token stop)
    : descriptor_(descriptor), awaits_delivery_(awaits_delivery), stop_(std::move(stop)) {
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) fail_to_write(errno);
  is_file_ = S_ISREG(status.st_mode);
  is_pipe_ = S_ISFIFO(status.st_mode);
  // What a killed follower left of its last line would spoil the next row.
  if (is_file_ && ends_within_line(descriptor, status.st_size)) write("\n");
}

void LineSink::write(std::string_view lines) {
  constexpr int kWaitMs = 50;
  while (!lines.empty()) {
    throw_if_stopped(stop_);
    if (!is_file_ && !is_ready(POLLOUT, kWaitMs)) continue;
    const std::string_view piece = is_file_ ? lines : atomic_piece(lines);
    const ssize_t written = ::write(descriptor_, piece.data(), piece.size());
    if (written >= 0) {
      lines.remove_prefix(written);
    } else if (errno != EINTR && errno != EAGAIN) {
      fail_to_write(errno);
    }
  }
}

void LineSink::confirm() {
  if (!awaits_delivery_) return;
  if (is_file_ && ::fdatasync(descriptor_) != 0 && errno != EINVAL) fail_to_write(errno);
  for (int wait_ms = 1; is_pipe_ && has_unread_bytes(); wait_ms = std::min(wait_ms * 2, 50)) {
    throw_if_stopped(stop_);
    if (is_ready(0, wait_ms) && has_unread_bytes()) fail_to_write(EPIPE);
  }
}

void LineSink::check_is_open() {
  if (is_pipe_ && is_ready(0, 0)) fail_to_write(EPIPE);
}

/// A pipe without a reader is ready for anything.
bool LineSink::is_ready(short events, int wait_ms) const {
  pollfd request{.fd = descriptor_, .events = events};
  return ::poll(&request, 1, wait_ms) > 0;
}

bool LineSink::has_unread_bytes() const {
  int count = 0;
  if (::ioctl(descriptor_, FIONREAD, &count) != 0) fail_to_write(errno);
  return count > 0;
}

void LineSink::fail_to_write(int cause) const {
  fail(ErrorKind::Io, "cannot write to {}: {}",
       descriptor_ == STDOUT_FILENO ? "standard output" : std::format("descriptor {}", descriptor_),
       std::generic_category().message(cause));
}

}  // namespace serac::following
