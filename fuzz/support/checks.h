#pragma once

#include <cstdio>
#include <cstdlib>

#include "serac/error.h"

namespace serac::fuzz {

/// Returns whether the action took its input. Only an Error counts as a refusal.
template <typename Action>
bool attempt(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "ERROR: it does not hold that %s\n", claim);
  std::abort();
}

}  // namespace serac::fuzz
