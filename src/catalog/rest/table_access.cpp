#include "catalog/rest/table_access.h"

#include <algorithm>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/rest/endpoints.h"
#include "net/secrets.h"

namespace serac::rest {
namespace {

std::map<std::string, Properties> credentials_in(const Json& reply) {
  std::map<std::string, Properties> credentials;
  for (const Json& one : reply.items_at("storage-credentials")) {
    credentials[one.string_at("prefix")] = one.properties_at("config");
  }
  return credentials;
}

Properties settings_with(const Session& session, const Properties& config) {
  Properties settings = session.settings();
  // It would not go with the keys that are lent.
  if (config.contains("s3.access-key-id")) settings.erase("s3.session-token");
  return overlaid(settings, config);
}

Properties headers_from_json(const Json& json) {
  Properties headers;
  for (const auto& [name, values] : json.members())
    headers[to_lower(name)] = join(values.as_strings(), ",");
  return headers;
}

std::string url_in(const std::string& base, const std::string& endpoint) {
  if (endpoint.empty() || endpoint.contains("://")) return endpoint;
  return std::format("{}{}{}", without_trailing_slashes(base), endpoint.starts_with('/') ? "" : "/",
                     endpoint);
}

std::function<StorageAccess()> renewer(const std::shared_ptr<const Session>& session,
                                       const TableId& id, const StorageAccess& first,
                                       const Properties& config) {
  Call call{.endpoint = kLoadCredentials, .id = id, .token = first_property(config, {"token"})};
  call.url =
      url_in(session->uri(), first_property(config, {"client.refresh-credentials-endpoint",
                                                     "gcs.oauth2.refresh-credentials-endpoint",
                                                     "adls.refresh-credentials-endpoint"}));
  const bool has_endpoint =
      !call.url.empty() || (session->supports(kLoadCredentials) && !first.credentials.empty());
  if (!has_endpoint) call.endpoint = kLoadTable;
  return [session, call, config, has_endpoint] {
    StorageAccess access;
    read_reply(session->require(call), ErrorKind::Io, [&](const Json& reply) {
      access = {settings_with(*session, has_endpoint ? config : reply.properties_at("config")),
                credentials_in(reply)};
    });
    // So that their expiry counts.
    access.renew = [] { return StorageAccess(); };
    return access;
  };
}

SignRequest signer(const std::shared_ptr<const Session>& session, const TableId& id,
                   const Properties& settings, const Json& loaded) {
  Call call{.endpoint = kSignRequest,
            .id = id,
            .token = first_property(loaded.properties_at("config"), {"token"}),
            .is_repeatable = true};
  const std::string base = first_property(settings, {"signer.uri", "s3.signer.uri"});
  std::string endpoint = first_property(settings, {"signer.endpoint", "s3.signer.endpoint"});
  if (endpoint.empty() && (!base.empty() || !session->supports(kSignRequest)))
    endpoint = "v1/aws/s3/sign";
  call.url = url_in(base.empty() ? session->uri() : base, endpoint);
  Properties passed;
  if (const auto config = loaded.find("remote-signing-config")) {
    passed = config->properties_at("properties");
    if (const auto headers = config->find("headers")) call.headers = headers_from_json(*headers);
  }
  return [session, call, passed](net::Request& request, const std::string& region) {
    JsonWriter out;
    out.begin_object().key("region").string(region).key("uri").string(request.url);
    out.key("method").string(request.method).key("properties").properties(passed);
    // The signer has to see which files go.
    if (request.method == "POST" && request.url.contains("?delete"))
      out.key("body").string(request.body);
    out.key("headers").begin_object();
    for (const auto& [name, value] : request.headers) out.key(name).strings({&value, 1});
    Call asking = call;
    asking.body = out.end_object().end_object().take();
    read_reply(session->require(asking), ErrorKind::Io, [&](const Json& reply) {
      request.url = reply["uri"].as_string();
      request.headers = overlaid(request.headers, headers_from_json(reply["headers"]));
    });
  };
}

}  // namespace

StorageAccess table_access(const std::shared_ptr<const Session>& session, const TableId& id,
                           const Json& loaded) {
  const Properties config = loaded.properties_at("config");
  StorageAccess access{settings_with(*session, config), credentials_in(loaded)};
  if (to_lower(first_property(access.settings, {"scan-planning-mode"})) == "server") {
    fail(ErrorKind::Unsupported,
         "{} has scan-planning-mode=server, and Serac can only plan scans itself", id.to_string());
  }
  const auto is_lent = [](const auto& setting) {
    return setting.first != "token" && net::is_secret(setting.first);
  };
  if (!access.credentials.empty() || std::ranges::any_of(config, is_lent))
    access.renew = renewer(session, id, access, config);
  if (bool_property(access.settings, "s3.remote-signing-enabled", false) ||
      find_property(access.settings, "s3.signer") == "S3V4RestSigner") {
    access.sign = signer(session, id, access.settings, loaded);
  }
  return access;
}

std::string access_fingerprint(const Json& loaded) {
  std::string text;
  for (const char* key : {"config", "storage-credentials", "remote-signing-config"}) {
    const auto member = loaded.find(key);
    text += (member ? member->text() : "") + '\n';
  }
  return text;
}

}  // namespace serac::rest
