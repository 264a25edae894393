#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "net/http.h"
#include "net/renewed.h"

namespace serac::net {

struct AwsKeys {
  /// Empty for anonymous access.
  std::string id;
  std::string secret{};
  std::string session_token{};

  bool operator==(const AwsKeys&) const = default;
};

/// Adds Signature Version 4, over all of the request's headers and its body.
void sign_for_aws(Request& request, const AwsKeys& keys, std::string_view region,
                  std::string_view service, int64_t now_ms);

/// From the settings under `prefix` ("s3."), those under "client.", the environment or the profile.
std::string aws_region(const Properties& settings, std::string_view prefix);
/// The same for the endpoint of a service ("S3"). Empty if it is Amazon's.
std::string aws_endpoint(const Properties& settings, std::string_view prefix,
                         std::string_view service);
/// "https://glue.eu-west-1.amazonaws.com"
std::string amazon_endpoint(std::string_view service, std::string_view region);

/// The http-client.* settings, for AWS's services other than S3.
HttpOptions aws_http_options(const Properties& settings, std::string_view prefix);

/// Keys from the settings, or else from where AWS's tools find them, and then for the role that the
/// settings name, if any.
std::unique_ptr<Renewed<AwsKeys>> find_aws_keys(const Runtime& runtime, const Properties& settings,
                                                std::string_view prefix);

/// These two are all that needs AWS's library, which takes a while to start. An empty profile
/// is the one that the environment picks.
Lease<AwsKeys> aws_default_keys(const std::string& profile);
std::string aws_profile_value(const std::string& profile, const std::string& key);

}  // namespace serac::net
