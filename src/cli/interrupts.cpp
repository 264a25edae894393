#include "cli/interrupts.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "serac/error.h"

namespace serac::cli {
namespace {

constexpr int kWatchIntervalMs = 10;

std::atomic<bool> got_interrupt = false;
std::atomic<bool> got_termination = false;

/// Wakes the watcher at once. Ctrl-C also ends a program that feeds this one, and its cut output
/// must not be committed.
int wake_up = -1;

void raise_flag(int signal) {
  const int saved = errno;
  (signal == SIGINT ? got_interrupt : got_termination) = true;
  eventfd_write(wake_up, 1);
  errno = saved;
}

}  // namespace

void catch_signals() {
  wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  struct sigaction action = {};
  action.sa_handler = raise_flag;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Only ends a blocked read.
  struct sigaction nudge = {};
  nudge.sa_handler = [](int) {};
  sigaction(kNudgeSignal, &nudge, nullptr);
  // nohup ignores SIGHUP, and that must hold.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool interrupted() { return got_interrupt || got_termination; }

bool terminated() { return got_termination; }

void clear_interrupt() { got_interrupt = false; }

std::jthread watch_interrupts(std::function<void()> action) {
  return std::jthread([action = std::move(action)](const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [] { eventfd_write(wake_up, 1); });
    while (!stop.stop_requested()) {
      pollfd event{.fd = wake_up, .events = POLLIN};
      eventfd_t count = 0;
      if (poll(&event, 1, kWatchIntervalMs) > 0) eventfd_read(wake_up, &count);
      if (interrupted() && !stop.stop_requested()) action();
    }
  });
}

CancelOnInterrupt::CancelOnInterrupt(Session& session) {
  if (interrupted()) throw Error(ErrorKind::Cancelled, "cancelled");
  // A handler may not call cancel(), and a session that has not started its statement yet would
  // not hear a single call.
  watcher_ = watch_interrupts([&session] { session.cancel(); });
}

}  // namespace serac::cli
