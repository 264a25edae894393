// Two functions turn any exception into an Error, which would hide a std::out_of_range or a
// std::length_error from the fuzzer. The linker sends their callers here first.

#include <exception>

#include "server/http/message.h"

#define SERAC_RETHROW_IN \
  "_ZN5serac10rethrow_inESt17basic_string_viewIcSt11char_traitsIcEES3_NS_9ErrorKindE"
#define SERAC_CURRENT_REFUSAL "_ZN5serac6server15current_refusalEv"

namespace serac::fuzz {

void real_rethrow(std::string_view, std::string_view, ErrorKind) asm("__real_" SERAC_RETHROW_IN);
void checked_rethrow(std::string_view, std::string_view, ErrorKind) asm("__wrap_" SERAC_RETHROW_IN);
server::Refusal real_refusal() asm("__real_" SERAC_CURRENT_REFUSAL);
server::Refusal checked_refusal() asm("__wrap_" SERAC_CURRENT_REFUSAL);

namespace {

void terminate_unless_error() {
  try {
    throw;
  } catch (const Error&) {
    return;
  } catch (...) {
    std::terminate();
  }
}

}  // namespace

void checked_rethrow(std::string_view what, std::string_view name, ErrorKind otherwise) {
  terminate_unless_error();
  real_rethrow(what, name, otherwise);
}

server::Refusal checked_refusal() {
  terminate_unless_error();
  return real_refusal();
}

}  // namespace serac::fuzz
