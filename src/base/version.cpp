#include "serac/version.h"

namespace serac {

std::string_view version() { return SERAC_VERSION; }

}  // namespace serac
