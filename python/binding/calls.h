#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>
#include <mutex>
#include <stop_token>

#include <future>
#include <thread>
#include "gil.h"
#include "serac/error.h"

// Calling the library from Python: without the GIL, and with Ctrl-C as a stop request.

namespace serac::python {

namespace nb = nanobind;

inline bool is_main_thread() { return gettid() == getpid(); }

/// While it lives, SIGINT also requests a stop. It does nothing off the main thread, or where the
/// program has a handler of its own, which might not want one. Needs the GIL. They may nest.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  ~Interrupts();

  const std::stop_token& stop() const { return stop_; }

 private:
  struct Watch;
  std::unique_ptr<Watch> watch_;
  std::stop_token stop_;
};

/// Taken by each call on something that one thread may use at a time. Null where none is needed.
using Turn = std::shared_ptr<std::recursive_mutex>;

inline std::unique_lock<std::recursive_mutex> wait_for(const Turn& turn) {
  return turn ? std::unique_lock(*turn) : std::unique_lock<std::recursive_mutex>();
}

/// Runs `work(stop)`. If that fails after Ctrl-C, the exception is KeyboardInterrupt.
template <typename Work>
auto call(const Turn& turn, const Work& work) {
  const Interrupts interrupts;
  try {
    const ReleasedGil released;
    const auto lock = wait_for(turn);
    return work(interrupts.stop());
  } catch (const Error&) {
    if (!interrupts.stop().stop_requested()) throw;
    // Python code that supplied the rows may have met the signal already.
    if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw nb::python_error();
  }
}

/// For work that takes no stop token and changes nothing, such as asking a catalog. Ctrl-C leaves
/// it to end by itself, so it must own all that it uses.
template <typename Work>
auto call_or_leave(Work work) {
  return call({}, [&](const std::stop_token& stop) {
    if (!stop.stop_possible()) return work();
    std::packaged_task<decltype(work())()> task(std::move(work));
    auto result = task.get_future();
    std::thread(std::move(task)).detach();
    while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (stop.stop_requested()) throw Error(ErrorKind::Cancelled, "cancelled");
    }
    return result.get();
  });
}

/// One of the library's objects. Its threads and connections do not survive fork(), so a child may
/// neither use nor destroy it.
template <typename T>
class Handle {
 public:
  explicit Handle(T value, Turn turn = nullptr)
      : value_(std::make_unique<T>(std::move(value))), turn_(std::move(turn)) {}
  Handle(Handle&&) noexcept = default;
  ~Handle() {
    if (process_ != getpid()) std::ignore = value_.release();
  }

  T& get() const {
    if (process_ != getpid()) {
      throw Error(ErrorKind::Invalid,
                  "this was opened before the process forked; load it again, or pickle it");
    }
    return *value_;
  }
  const Turn& turn() const { return turn_; }

 private:
  std::unique_ptr<T> value_;
  Turn turn_;
  pid_t process_ = getpid();
};

}  // namespace serac::python
