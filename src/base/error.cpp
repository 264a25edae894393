#include "base/error.h"

#include <new>

namespace serac {

void throw_error(ErrorKind kind, std::string_view format, std::format_args arguments) {
  throw Error(kind, std::vformat(format, arguments));
}

void rethrow_in(std::string_view what, std::string_view name, ErrorKind otherwise) {
  try {
    throw;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    fail(error.kind(), "{} '{}': {}", what, name, error.what());
  } catch (const std::bad_alloc&) {
    fail(otherwise, "{} '{}': needs more memory than there is", what, name);
  } catch (const std::exception& error) {
    fail(otherwise, "{} '{}': {}", what, name, error.what());
  }
}

}  // namespace serac
