#pragma once

#include <string>

#include "net/http.h"
#include "net/renewed.h"

namespace serac::net {

/// Asks an OAuth2 token endpoint. The request's body is a form, if it has one. `secrets` are kept
/// out of errors.
Lease<std::string> request_token(const Runtime& runtime, const HttpClient& http, Request request,
                                 const Properties& secrets);

/// From the claims of a JSON web token, which it does not verify.
int64_t token_expiry_ms(std::string_view token);

}  // namespace serac::net
