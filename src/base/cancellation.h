#pragma once

#include <stop_token>

#include "serac/error.h"

namespace serac {

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::Cancelled, "cancelled");
}

}  // namespace serac
