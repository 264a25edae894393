#pragma once

#include <string>
#include <string_view>

#include "serac/properties.h"

namespace serac::net {

/// Whether a setting of this name may hold a password, token or key.
bool is_secret(std::string_view key);

/// The text with *** for each of the secrets among some settings or headers.
std::string without_secrets(std::string_view text, const Properties& settings);

/// What a service said, fit for a message: on one short line, without the settings' secrets.
std::string quotable(std::string_view text, const Properties& settings);

}  // namespace serac::net
