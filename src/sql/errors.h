#pragma once

#include <utility>

#include "serac/error.h"

namespace duckdb {
class ErrorData;
}

// DuckDB keeps only the text of an exception, so an Error travels through it inside one of its own.

namespace serac::sql {

[[noreturn]] void throw_into_duckdb(const Error& error);
[[noreturn]] void throw_from_duckdb(const duckdb::ErrorData& error);
/// For use in a catch block.
[[noreturn]] void rethrow_from_duckdb();

/// Wraps code that DuckDB calls.
template <typename Action>
decltype(auto) called_by_duckdb(Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const Error& error) {
    throw_into_duckdb(error);
  }
}

/// Wraps code that calls DuckDB.
template <typename Action>
decltype(auto) calling_duckdb(Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (...) {
    rethrow_from_duckdb();
  }
}

}  // namespace serac::sql
