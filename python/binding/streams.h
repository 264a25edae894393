#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "calls.h"
#include "serac/rows.h"

// Rows and schemas through the Arrow PyCapsule interface.

namespace serac::python {

/// Takes the stream of an object that has __arrow_c_stream__().
Rows take_rows(nb::handle source);

/// Rows on their way to Python. They can be exported many times, since some readers look at the
/// schema first, but only one export can read them.
class Stream {
 public:
  /// `open` gets the token that Ctrl-C will stop, during the call or any later read.
  static Stream open(const Turn& turn, const std::function<Rows(const std::stop_token&)>& open);

  /// Keeps something alive for as long as the rows.
  void keep(std::shared_ptr<void> owner);

  nb::capsule export_stream() const;
  nb::capsule export_schema() const;
  /// Throws what ended the stream, if anything has: its reader saw only an errno and a message.
  void rethrow_failure() const;

 private:
  struct State;
  struct Export;
  std::shared_ptr<Handle<std::unique_ptr<State>>> state_;
};

void bind_streams(nb::module_& module);

}  // namespace serac::python
