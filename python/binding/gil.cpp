// Compiled without exceptions, so that pthread_exit() reaches the clean-up by a plain jump.

#include "gil.h"

#include <pthread.h>
#include <unistd.h>

namespace serac::python {
namespace {

void stop_for_good(void* /*unused*/) {
  for (;;) pause();
}

}  // namespace

ReleasedGil::~ReleasedGil() {
  pthread_cleanup_push(stop_for_good, nullptr);
  PyEval_RestoreThread(thread_);
  pthread_cleanup_pop(0);
}

}  // namespace serac::python
