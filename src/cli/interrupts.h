#pragma once

#include <csignal>
#include <functional>
#include <thread>

#include "serac/session.h"

namespace serac::cli {

/// From now on Ctrl-C, SIGTERM and SIGHUP only raise a flag and interrupt a blocked read or write,
/// and a closed pipe or a file size limit gives an error instead of a signal.
void catch_signals();

/// Interrupts the blocked read of the thread that it is sent to, and does nothing else.
inline constexpr int kNudgeSignal = SIGURG;

bool interrupted();
/// Whether the signal asked the program to end, and not just the statement.
bool terminated();
/// Forgets a Ctrl-C.
void clear_interrupt();

/// Once a signal has come, calls `action` again and again until the thread is destroyed. Only one
/// runs at a time.
std::jthread watch_interrupts(std::function<void()> action);

/// While it lives, a signal cancels what the session is running.
class CancelOnInterrupt {
 public:
  /// Throws if a signal has come already.
  explicit CancelOnInterrupt(Session& session);

 private:
  std::jthread watcher_;
};

/// While it lives, a signal stops whatever was given its token.
class StopOnInterrupt {
 public:
  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread watcher_ = watch_interrupts([source = source_] mutable { source.request_stop(); });
};

}  // namespace serac::cli
