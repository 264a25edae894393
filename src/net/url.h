#pragma once

#include <string>
#include <string_view>

#include "serac/properties.h"

namespace serac::net {

/// Percent-encodes all but letters, digits and -._~
std::string url_escape(std::string_view text);
/// The same, but it leaves slashes.
std::string url_escape_path(std::string_view path);
/// A percent sign that starts no escape stays. In a form, a plus sign is a space.
std::string url_unescape(std::string_view text, bool is_form = false);

/// "a=1&b=2", escaped, for a query or a form.
std::string form_text(const Properties& values);
Properties parse_form(std::string_view text);

/// Views of the parts of SCHEME://HOST/PATH?QUERY. The host includes any port.
struct Url {
  std::string_view scheme;
  std::string_view host;
  std::string_view path;
  std::string_view query;
};
Url split_url(std::string_view url);

/// The URL that a setting gives, without trailing slashes. Throws unless it is HTTP's.
std::string endpoint_url(std::string_view setting, std::string_view url);

}  // namespace serac::net
