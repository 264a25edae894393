#pragma once

#include <string>

#include "net/http.h"
#include "net/renewed.h"

namespace serac::remote {

/// An access token from Google's application default credentials: the file that
/// GOOGLE_APPLICATION_CREDENTIALS names, gcloud's, or else the machine's service account.
net::Lease<std::string> google_default_token(const Runtime& runtime, const net::HttpClient& http);

}  // namespace serac::remote
