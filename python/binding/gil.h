#pragma once

#include <Python.h>

namespace serac::python {

/// Lets other Python threads run while it lives. A daemon thread that outlives the interpreter
/// stops for good in the destructor, where Python would unwind it and so abort the process.
class ReleasedGil {
 public:
  ReleasedGil() : thread_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  PyThreadState* thread_;
};

}  // namespace serac::python
