#pragma once

#include <vector>

#include "sql/call/procedure.h"

namespace serac::sql {

std::vector<Procedure> migration_procedures();

}  // namespace serac::sql
