#include "cli/interrupts.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>

#include "serac/error.h"

namespace serac::cli {
namespace {

constexpr std::chrono::milliseconds kWatchInterval{10};

std::atomic<bool> got_interrupt = false;
std::atomic<bool> got_termination = false;

void raise_flag(int signal) { (signal == SIGINT ? got_interrupt : got_termination) = true; }

}  // namespace

void catch_signals() {
  struct sigaction action = {};
  action.sa_handler = raise_flag;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // nohup ignores SIGHUP, and that must hold.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool interrupted() { return got_interrupt || got_termination; }

bool terminated() { return got_termination; }

void clear_interrupt() { got_interrupt = false; }

CancelOnInterrupt::CancelOnInterrupt(Session& session) {
  if (interrupted()) throw Error(ErrorKind::Cancelled, "cancelled");
  // A handler may not call cancel(). The watcher calls it again and again, since a session that
  // has not started its statement yet would not hear it.
  watcher_ = std::jthread([&session](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, kWatchInterval, [&] { return stop.stop_requested(); })) {
      if (interrupted()) session.cancel();
    }
  });
}

}  // namespace serac::cli
