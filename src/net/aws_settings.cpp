#include <algorithm>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/aws.h"
#include "net/secrets.h"
#include "net/url.h"
#include "net/xml.h"

namespace serac::net {
namespace {

std::string aws_setting(const Properties& settings, std::string_view prefix,
                        std::string_view name) {
  return first_property(settings,
                        {std::format("{}{}", prefix, name), std::format("client.{}", name)});
}

Lease<AwsKeys> assume_role(const Runtime& runtime, const Properties& settings,
                           std::string_view prefix, const std::string& role, const AwsKeys& own) {
  constexpr int64_t kRetries = 3;
  const int64_t seconds = integer_property(settings, "client.assume-role.timeout-sec", 3600, 1);
  std::string session = first_property(settings, {"client.assume-role.session-name"});
  if (session.empty()) session = aws_setting(settings, prefix, "role-session-name");
  Properties form{{"Action", "AssumeRole"},
                  {"Version", "2011-06-15"},
                  {"RoleArn", role},
                  {"RoleSessionName", session.empty() ? "serac" : session},
                  {"DurationSeconds", std::to_string(seconds)}};
  if (const auto id = find_property(settings, "client.assume-role.external-id")) {
    form["ExternalId"] = *id;
  }
  const std::string body = form_text(form);
  const std::string region = aws_region(settings, prefix);
  const std::string endpoint = aws_endpoint(settings, "sts.", "STS");
  const int64_t asked_ms = runtime.now_ms();
  const HttpClient http(aws_http_options(settings, prefix));
  const Response response = with_retries(runtime, kRetries, [&] {
    Request request{.method = "POST",
                    .url = (endpoint.empty() ? amazon_endpoint("sts", region) : endpoint) + '/',
                    .body = body};
    request.headers["content-type"] = "application/x-www-form-urlencoded";
    sign_for_aws(request, own, region, "sts", runtime.now_ms());
    return http.send(request);
  });
  const Xml reply = parse_xml(response.body).value_or(Xml{});
  const Xml& keys = reply["AssumeRoleResult"]["Credentials"];
  if (keys["AccessKeyId"].text.empty()) {
    fail(ErrorKind::Io, "cannot assume the role {}: {} {}", role, response.summary(),
         quotable(reply["Error"]["Message"].text, settings));
  }
  return {
      AwsKeys{keys["AccessKeyId"].text, keys["SecretAccessKey"].text, keys["SessionToken"].text},
      asked_ms + seconds * 1000};
}

Lease<AwsKeys> library_keys(const Runtime& runtime, std::string_view prefix,
                            const std::string& profile) {
  // The library gives no expiry for an instance role or a file. This has them read again after five
  // minutes, and leaves five more in case that fails.
  constexpr int64_t kLongestLeaseMs = 600'000;
  Lease<AwsKeys> found = aws_default_keys(profile);
  if (found.value.id.empty()) {
    fail(ErrorKind::Invalid,
         "there are no AWS credentials{2}: set {0}access-key-id and {0}secret-access-key, or set "
         "them up as for AWS's own tools{1}",
         prefix, prefix == "s3." ? "; for a public bucket, set s3.anonymous=true" : "",
         profile.empty() ? "" : " in the profile " + profile);
  }
  found.expires_ms = std::min(found.expires_ms, runtime.now_ms() + kLongestLeaseMs);
  return found;
}

/// The library does not follow a profile's source_profile.
Lease<AwsKeys> profile_keys(const Runtime& runtime, const Properties& settings,
                            std::string_view prefix, const std::string& profile, int depth = 0) {
  constexpr int kMostRoles = 8;
  const std::string role = aws_profile_value(profile, "role_arn");
  const std::string source = aws_profile_value(profile, "source_profile");
  if (role.empty() || (profile.empty() && source.empty())) {
    return library_keys(runtime, prefix, profile);
  }
  if (source.empty() || !aws_profile_value(profile, "mfa_serial").empty()) {
    fail(ErrorKind::Unsupported,
         "a profile's role, here {}, is supported only with source_profile and without mfa_serial",
         role);
  }
  if (depth == kMostRoles) {
    fail(ErrorKind::Invalid, "the source_profile of the AWS profile {} leads in a circle", profile);
  }
  const Lease<AwsKeys> own = source == profile
                                 ? library_keys(runtime, prefix, source)
                                 : profile_keys(runtime, settings, prefix, source, depth + 1);
  Properties for_role = settings;
  for (const auto& [setting, key] : {std::pair{"client.assume-role.external-id", "external_id"},
                                     {"client.assume-role.session-name", "role_session_name"},
                                     {"client.assume-role.timeout-sec", "duration_seconds"}}) {
    for_role[setting] = aws_profile_value(profile, key);
    if (for_role[setting].empty()) for_role.erase(setting);
  }
  return assume_role(runtime, for_role, prefix, role, own.value);
}

Lease<AwsKeys> own_aws_keys(const Runtime& runtime, const Properties& settings,
                            std::string_view prefix) {
  for (const std::string_view source : {prefix, std::string_view("client.")}) {
    const Properties given = properties_under(settings, source);
    AwsKeys keys{first_property(given, {"access-key-id"}),
                 first_property(given, {"secret-access-key"}),
                 first_property(given, {"session-token"})};
    if (keys.id.empty() != keys.secret.empty()) {
      fail(ErrorKind::Invalid, "{0}access-key-id and {0}secret-access-key go together", source);
    }
    if (!keys.id.empty()) return {std::move(keys)};
  }
  const std::string profile = aws_setting(settings, prefix, "profile-name");
  AwsKeys keys{environment_variable("AWS_ACCESS_KEY_ID"),
               environment_variable("AWS_SECRET_ACCESS_KEY"),
               environment_variable("AWS_SESSION_TOKEN")};
  if (profile.empty() && !keys.id.empty() && !keys.secret.empty()) return {std::move(keys)};
  return profile_keys(runtime, settings, prefix, profile);
}

}  // namespace

std::string aws_region(const Properties& settings, std::string_view prefix) {
  std::string region = aws_setting(settings, prefix, "region");
  if (region.empty()) region = first_property(settings, {"client.assume-role.region"});
  if (region.empty()) region = environment_variable("AWS_REGION");
  if (region.empty()) region = environment_variable("AWS_DEFAULT_REGION");
  if (region.empty())
    region = aws_profile_value(aws_setting(settings, prefix, "profile-name"), "region");
  if (url_escape(region) != region) fail(ErrorKind::Invalid, "'{}' is not a region", region);
  return region.empty() ? "us-east-1" : region;
}

std::string aws_endpoint(const Properties& settings, std::string_view prefix,
                         std::string_view service) {
  const std::string key = std::format("{}endpoint", prefix);
  if (const std::string url = first_property(settings, {key}); !url.empty()) {
    return endpoint_url(key, url.contains("://") ? url : "https://" + url);
  }
  for (const std::string& name :
       {std::format("AWS_ENDPOINT_URL_{}", service), std::string("AWS_ENDPOINT_URL")}) {
    const std::string url = environment_variable(name.c_str());
    if (!url.empty()) return endpoint_url(name, url);
  }
  return {};
}

std::string amazon_endpoint(std::string_view service, std::string_view region) {
  return std::format("https://{}.{}.amazonaws.com{}", service, region,
                     region.starts_with("cn-") ? ".cn" : "");
}

HttpOptions aws_http_options(const Properties& settings, std::string_view prefix) {
  return {
      .connect_timeout_ms =
          integer_property(settings, "http-client.connection-timeout-ms", 10'000, 1),
      .stall_timeout_ms = integer_property(settings, "http-client.socket-timeout-ms", 60'000, 1),
      .ca_file = first_property(settings, {"http-client.ca-file"}),
      .proxy = first_property(settings,
                              {"http-client.proxy-endpoint", std::format("{}proxy-uri", prefix)})};
}

std::unique_ptr<Renewed<AwsKeys>> find_aws_keys(const Runtime& runtime, const Properties& settings,
                                                std::string_view prefix) {
  return std::make_unique<Renewed<AwsKeys>>(
      runtime, [&runtime, settings, prefix = std::string(prefix)](const AwsKeys* /*old*/) {
        if (bool_property(settings, prefix + "anonymous", false)) return Lease<AwsKeys>{};
        const Lease<AwsKeys> own = own_aws_keys(runtime, settings, prefix);
        std::string role = aws_setting(settings, prefix, "role-arn");
        if (role.empty()) role = first_property(settings, {"client.assume-role.arn"});
        return role.empty() ? own : assume_role(runtime, settings, prefix, role, own.value);
      });
}

}  // namespace serac::net
