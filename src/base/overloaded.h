#pragma once

namespace serac {

/// One visitor made of a lambda for each case.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace serac
