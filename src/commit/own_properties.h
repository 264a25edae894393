#pragma once

#include "serac/properties.h"

namespace serac {

/// Throws, with the nearest known name, for a table property under "serac." that Serac lacks,
/// and for a near miss of one of Iceberg's.
void refuse_unknown_own_properties(const Properties& set);

}  // namespace serac
