#pragma once

#include <format>
#include <string_view>
#include <utility>

#include "serac/error.h"

namespace serac {

[[noreturn]] void throw_error(ErrorKind kind, std::string_view format, std::format_args arguments);

/// Throws an Error. Messages start in lower case, name the cause and, where there is one, the cure.
template <typename... Arguments>
[[noreturn]] void fail(ErrorKind kind, std::format_string<Arguments&...> format,
                       Arguments&&... arguments) {
  throw_error(kind, format.get(), std::make_format_args(arguments...));
}

/// For use in a catch block: throws the exception in flight again as an Error whose message starts
/// with `what` and `name`. An Error keeps its kind; any other exception becomes `otherwise`.
[[noreturn]] void rethrow_in(std::string_view what, std::string_view name, ErrorKind otherwise);

/// Runs `action`, which decodes the file at `location`. Whatever it finds wrong is reported as
/// damage to that file: "manifest 'LOCATION': ...".
template <typename Action>
decltype(auto) decoding(std::string_view what, std::string_view location, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid) rethrow_in(what, location, ErrorKind::Corrupt);
    fail(ErrorKind::Corrupt, "{} '{}': {}", what, location, std::string_view(error.what()));
  } catch (...) {
    rethrow_in(what, location, ErrorKind::Corrupt);
  }
}

}  // namespace serac
