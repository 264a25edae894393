#include "cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "cli/interrupts.h"
#include "serac/error.h"

namespace serac::cli {
namespace {

constexpr std::chrono::milliseconds kDelayBeforeBar{500};
constexpr std::chrono::milliseconds kDelayBetweenDraws{100};
constexpr int kBarWidth = 30;

bool can_redraw_line(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void write_to_stderr(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written <= 0) return;
    text.remove_prefix(written);
  }
}

}  // namespace

Console::Console()
    : results_(this),
      results_on_terminal_(isatty(STDOUT_FILENO) != 0),
      draws_progress_(can_redraw_line(STDERR_FILENO)) {
  setp(buffer_.data(), buffer_.data() + buffer_.size());
  results_.exceptions(std::ios::badbit);
  end_progress();
}

Console::int_type Console::overflow(int_type next) {
  sync();
  if (next != traits_type::eof()) sputc(traits_type::to_char_type(next));
  return traits_type::not_eof(next);
}

int Console::sync() {
  std::string_view pending(pbase(), pptr());
  setp(buffer_.data(), buffer_.data() + buffer_.size());
  if (results_on_terminal_ && !pending.empty()) end_progress();
  while (!pending.empty()) {
    if (interrupted()) throw Error(ErrorKind::Cancelled, "cancelled");
    const ssize_t written = write(STDOUT_FILENO, pending.data(), pending.size());
    if (written >= 0) {
      pending.remove_prefix(written);
    } else if (const int cause = errno; cause != EINTR) {
      pipe_closed_ = cause == EPIPE;
      throw Error(ErrorKind::Io,
                  "cannot write to standard output: " + std::generic_category().message(cause));
    }
  }
  return 0;
}

void Console::print_line(std::string_view prefix, std::string_view message) {
  end_progress();
  write_to_stderr(std::string(prefix) + std::string(message) + '\n');
}

void Console::notice(std::string_view message) { print_line("", message); }

void Console::log(std::string_view line) {
  static std::mutex mutex;
  const std::string text = std::string(line) + '\n';
  const std::lock_guard lock(mutex);
  write_to_stderr(text);
}

void Console::error(std::string_view message) {
  results_.clear();
  try {
    sync();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to tell
  }
  print_line("error: ", message);
}

void Console::progress(double done) {
  if (!draws_progress_) return;
  const std::scoped_lock lock(progress_mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + kDelayBetweenDraws;
  const int percent = static_cast<int>(std::clamp(done, 0.0, 1.0) * 100);
  const int filled = percent * kBarWidth / 100;
  write_to_stderr("\r[" + std::string(filled, '#') + std::string(kBarWidth - filled, ' ') + "] " +
                  std::to_string(percent) + "%\x1b[K");
  bar_visible_ = true;
}

void Console::end_progress() {
  const std::scoped_lock lock(progress_mutex_);
  if (bar_visible_) write_to_stderr("\r\x1b[K");
  bar_visible_ = false;
  next_draw_ = std::chrono::steady_clock::now() + kDelayBeforeBar;
}

SessionEvents Console::events() {
  return {.notice = [this](std::string_view message) { notice(message); },
          .progress = [this](double done) { progress(done); }};
}

Console& console() {
  static Console instance;
  return instance;
}

}  // namespace serac::cli
