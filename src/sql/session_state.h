#pragma once

#include <memory>

#include "serac/session.h"
#include "sql/engine.h"
#include "sql/types.h"

namespace serac {

/// Outside the session, name it by its base: sql::Engine& engine = Internals::session(session).
struct Session::State : sql::Engine {
  using Engine::Engine;

  /// Behind the stream that query() returned last, which only holds it weakly.
  std::shared_ptr<sql::Cursor> streaming{};
};

}  // namespace serac
