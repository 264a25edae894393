#pragma once

#include "catalog/table_state.h"
#include "serac/health.h"

namespace serac {

/// As verify().
Verification verify_files(const TableState& table, const VerifyOptions& options);

}  // namespace serac
