#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include "serac/error.h"

namespace serac {

/// Turns an Error into a status from which check() recovers it.
arrow::Status to_status(const Error& error);

[[noreturn]] void throw_status(const arrow::Status& status);

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw_status(status);
}

template <typename T>
T unwrap(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace serac
