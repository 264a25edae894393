#pragma once

#include <string>

#include "net/http.h"
#include "net/renewed.h"
#include "storage/locations.h"

namespace serac::remote {

/// What the settings and the environment say of the account that holds a location. At most one of
/// the last three counts, in their order.
struct AzureAccount {
  std::string name;
  /// Of the container, at the account's blob service.
  std::string url;
  std::string sas_token{};
  std::string key{};
  std::string bearer_token{};
};

AzureAccount find_azure_account(const RemoteLocation& location, const Properties& settings);

/// Adds a Shared Key signature. The request has its other headers already.
void sign_for_azure(net::Request& request, const AzureAccount& account);

/// For the service principal that the settings name.
net::Lease<std::string> azure_principal_token(const Runtime& runtime, const net::HttpClient& http,
                                              const Properties& settings);
/// From where Azure's tools find one.
net::Lease<std::string> azure_default_token(const Properties& settings);

}  // namespace serac::remote
