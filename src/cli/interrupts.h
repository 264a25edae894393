#pragma once

#include <thread>

#include "serac/session.h"

namespace serac::cli {

/// From now on Ctrl-C, SIGTERM and SIGHUP only raise a flag and interrupt a blocked read or write,
/// and a closed pipe or a file size limit gives an error instead of a signal.
void catch_signals();

bool interrupted();
/// Whether the signal asked the program to end, and not just the statement.
bool terminated();
/// Forgets a Ctrl-C.
void clear_interrupt();

/// While it lives, a signal cancels what the session is running.
class CancelOnInterrupt {
 public:
  /// Throws if a signal has come already.
  explicit CancelOnInterrupt(Session& session);

 private:
  std::jthread watcher_;
};

}  // namespace serac::cli
