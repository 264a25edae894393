#include "calls.h"

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <thread>

namespace serac::python {
namespace {

// The main thread sets these up for its outermost call.
struct sigaction pythons_action;
sem_t wake_up;
std::atomic<bool> was_interrupted;
std::stop_source* outermost = nullptr;

/// A stop request runs callbacks, which a signal handler must not, so a thread does that.
void on_interrupt(int number, siginfo_t* info, void* context) {
  const int saved = errno;
  if ((pythons_action.sa_flags & SA_SIGINFO) != 0) {
    pythons_action.sa_sigaction(number, info, context);
  } else {
    pythons_action.sa_handler(number);
  }
  was_interrupted = true;
  sem_post(&wake_up);
  errno = saved;
}

bool raises_keyboard_interrupt() {
  const nb::module_ signals = nb::module_::import_("_signal");
  if (!signals.attr("getsignal")(SIGINT).is(signals.attr("default_int_handler"))) return false;
  // Another library may have gone behind Python's back.
  sigaction(SIGINT, nullptr, &pythons_action);
  return pythons_action.sa_handler != SIG_IGN && pythons_action.sa_handler != SIG_DFL;
}

}  // namespace

struct Interrupts::Watch {
  Watch() {
    was_interrupted = false;
    sem_init(&wake_up, 0, 0);
    watcher = std::thread([this] {
      while (sem_wait(&wake_up) != 0) {
      }
      if (was_interrupted) source.request_stop();
    });
    struct sigaction ours = pythons_action;
    ours.sa_sigaction = on_interrupt;
    ours.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &ours, nullptr);
    outermost = &source;
    // One that came before, and that Python has not acted on yet.
    if (PyOS_InterruptOccurred() != 0) {
      PyErr_SetInterrupt();
      source.request_stop();
    }
  }

  ~Watch() {
    outermost = nullptr;
    sigaction(SIGINT, &pythons_action, nullptr);
    sem_post(&wake_up);
    watcher.join();
  }

  std::stop_source source;
  std::thread watcher;
};

Interrupts::Interrupts() {
  if (!is_main_thread()) return;
  if (outermost == nullptr && raises_keyboard_interrupt()) watch_ = std::make_unique<Watch>();
  if (outermost != nullptr) stop_ = outermost->get_token();
}

Interrupts::~Interrupts() = default;

}  // namespace serac::python
