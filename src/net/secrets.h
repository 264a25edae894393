#pragma once

#include <string>
#include <string_view>

#include "serac/properties.h"

namespace serac::net {

/// Whether a setting of this name may hold a password, token or key.
bool is_secret(std::string_view key);

/// What a service said, fit for a message: on one short line, without the settings' secrets.
std::string quotable(std::string_view text, const Properties& settings);

}  // namespace serac::net
