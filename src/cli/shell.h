#pragma once

#include "serac/session.h"

namespace serac::cli {

/// Runs the statements typed at the terminal, until Ctrl-D or "exit". A statement that fails or is
/// interrupted does not end it.
void run_shell(Session& session, OutputFormat format);

}  // namespace serac::cli
