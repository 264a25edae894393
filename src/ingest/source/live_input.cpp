#include "ingest/source/live_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"

namespace serac::ingestion {
namespace {

constexpr int kPauseMs = 50;
constexpr std::chrono::milliseconds kLongestHeadWait{200};
constexpr size_t kLongestHead = 1 << 20;

constexpr size_t kComparedBytes = 4096;

/// Of text that starts at an even offset.
std::optional<size_t> end_of_lines(std::string_view text) {
  const size_t last = text.rfind('\n');
  if (last == std::string_view::npos) return std::nullopt;
  // In little-endian UTF-16, a zero completes the line end.
  return last + (last % 2 == 0 && text.substr(last + 1).starts_with('\0') ? 2 : 1);
}

[[noreturn]] void fail_changed(std::string_view path, std::string_view how) {
  fail(ErrorKind::Invalid,
       "'{}' was {} while it was followed; pass --name to read it as a new source", path, how);
}

[[noreturn]] void fail_reading(std::string_view path) {
  fail(ErrorKind::Io, "cannot read '{}': {}", path, std::generic_category().message(errno));
}

}  // namespace

LiveInput::LiveInput(const std::string& path, bool follows, std::stop_token stop)
    : path_(path),
      follows_(follows),
      stop_(std::move(stop)),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (!descriptor_.is_open()) fail_reading(path);
}

std::string LiveInput::read_at(int64_t offset, int64_t size) const {
  std::string bytes(size, '\0');
  const ssize_t count = pread(descriptor_.get(), bytes.data(), size, offset);
  if (count < 0) fail_reading(path_);
  bytes.resize(count);
  return bytes;
}

void LiveInput::end_at_last_line() {
  constexpr auto kStep = static_cast<int64_t>(kLongestHead);
  struct stat status = {};
  if (fstat(descriptor_.get(), &status) != 0) fail_reading(path_);
  end_ = 0;
  for (int64_t start = status.st_size / kStep * kStep; start >= 0 && end_ == 0; start -= kStep) {
    if (const auto end = end_of_lines(read_at(start, kStep)))
      end_ = start + static_cast<int64_t>(*end);
  }
}

const std::string& LiveInput::head() {
  std::string piece(kLongestHead / 16, '\0');
  auto deadline = std::chrono::steady_clock::time_point::max();
  while (!has_ended_ && unread_.size() < kLongestHead && !stop_.stop_requested()) {
    const std::optional<size_t> size = try_read(piece);
    unread_.append(piece, 0, size.value_or(0));
    const bool is_json = unread_.starts_with('{') && unread_.contains("}\n");
    if (!is_json && std::ranges::count(unread_, '\n') < 2) continue;
    const auto now = std::chrono::steady_clock::now();
    deadline = std::min(deadline, now + kLongestHeadWait);
    if (!size || now >= deadline) break;
  }
  head_ = unread_.substr(
      0, has_ended_ ? std::string::npos : end_of_lines(unread_).value_or(std::string::npos));
  return head_;
}

size_t LiveInput::read(std::span<char> out) {
  if (!unread_.empty()) {
    const size_t size = unread_.copy(out.data(), out.size());
    unread_.erase(0, size);
    return size;
  }
  while (!has_ended_) {
    throw_if_stopped(stop_);
    if (const std::optional<size_t> size = try_read(out)) return *size;
  }
  return 0;
}

std::optional<size_t> LiveInput::try_read(std::span<char> out) {
  pollfd readable{.fd = descriptor_.get(), .events = POLLIN};
  if (poll(&readable, 1, kPauseMs) <= 0) return std::nullopt;
  const ssize_t size =
      ::read(descriptor_.get(), out.data(), std::min(std::ssize(out), end_ - bytes_read_));
  if (size < 0 && errno != EINTR && errno != EAGAIN) fail_reading(path_);
  if (size < 0) return std::nullopt;
  if (follows_) check_continues({out.data(), static_cast<size_t>(size)});
  bytes_read_ += size;
  has_ended_ = size == 0 && (!follows_ || bytes_read_ == end_);
  if (size > 0 || has_ended_) return size;
  check_is_same_file();
  std::this_thread::sleep_for(std::chrono::milliseconds(kPauseMs));
  return std::nullopt;
}

void LiveInput::check_continues(std::string_view next) {
  if (read_at(bytes_read_ - std::ssize(tail_), std::ssize(tail_)) != tail_)
    fail_changed(path_, "cut short or rewritten");
  tail_ += next.substr(next.size() - std::min(next.size(), kComparedBytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kComparedBytes));
}

void LiveInput::check_is_same_file() const {
  struct stat opened = {};
  struct stat named = {};
  if (fstat(descriptor_.get(), &opened) != 0) fail_reading(path_);
  const bool was_replaced = opened.st_size == bytes_read_ && stat(path_.c_str(), &named) == 0 &&
                            (named.st_ino != opened.st_ino || named.st_dev != opened.st_dev);
  if (was_replaced) fail_changed(path_, "replaced");
}

}  // namespace serac::ingestion
