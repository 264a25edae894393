#include "storage/remote/azure_account.h"

#include <azure/identity/default_azure_credential.hpp>
#include <chrono>

#include "base/error.h"
#include "base/properties.h"
#include "base/text.h"
#include "net/digests.h"
#include "net/oauth.h"
#include "net/secrets.h"
#include "net/url.h"

namespace serac::remote {
namespace {

constexpr const char* kStorageScope = "https://storage.azure.com/.default";

std::string blob_host_for(std::string_view host) { return replace_all(host, ".dfs.", ".blob."); }

/// Java's setting holds a URL, perhaps with a SAS token, and PyIceberg's a list of KEY=VALUE.
Properties parse_connection_string(const std::string& text) {
  if (text.starts_with("http")) {
    const net::Url url = net::split_url(trim(text));
    return {
        {"BlobEndpoint", std::format("{}://{}{}", url.scheme, blob_host_for(url.host), url.path)},
        {"SharedAccessSignature", std::string(url.query)}};
  }
  Properties parts;
  for (const std::string& part : split(text, ';')) {
    const size_t equals = part.find('=');
    if (equals != part.npos) parts.emplace(trim(part.substr(0, equals)), part.substr(equals + 1));
  }
  return parts;
}

/// Empty if the string is another account's, whose containers may have the same names.
Properties connection_to(const std::string& account, const std::string& text) {
  Properties parts = parse_connection_string(text);
  return find_property(parts, "AccountName").value_or(account) == account ? parts : Properties();
}

std::string default_account(const Properties& settings) {
  const auto named_in = [](const std::string& connection) {
    return first_property(parse_connection_string(connection), {"AccountName"});
  };
  for (const std::string& name :
       {first_property(settings, {"adls.account-name", "adls.auth.shared-key.account.name"}),
        named_in(first_property(settings, {"adls.connection-string"})),
        named_in(environment_variable("AZURE_STORAGE_CONNECTION_STRING")),
        environment_variable("AZURE_STORAGE_ACCOUNT_NAME"),
        environment_variable("AZURE_STORAGE_ACCOUNT")}) {
    if (!name.empty()) return name;
  }
  fail(ErrorKind::Invalid,
       "the account is not known: write CONTAINER@ACCOUNT.dfs.core.windows.net, or set "
       "adls.account-name");
}

std::string blob_service_url(const std::string& account, const std::string& host,
                             const Properties& connection, const Properties& settings) {
  if (const auto url = find_property(connection, "BlobEndpoint")) {
    return net::endpoint_url("adls.connection-string", *url);
  }
  std::string scheme = first_property(settings, {"adls.blob-storage-scheme"});
  if (scheme.empty()) scheme = "https";
  if (const auto authority = find_property(settings, "adls.blob-storage-authority")) {
    return authority->starts_with('.') ? std::format("{}://{}{}", scheme, account, *authority)
                                       : std::format("{}://{}/{}", scheme, *authority, account);
  }
  const std::string chosen = first_property(settings, {"adls.account-host"});
  if (!chosen.empty()) return std::format("{}://{}", scheme, blob_host_for(chosen));
  // A table's metadata can name any host, and must not be able to send the user's token there.
  const std::string blob_host = blob_host_for(host);
  for (const char* suffix : {".blob.core.windows.net", ".blob.core.chinacloudapi.cn",
                             ".blob.core.usgovcloudapi.net", ".blob.fabric.microsoft.com"}) {
    if (blob_host.ends_with(suffix)) return "https://" + blob_host;
  }
  fail(ErrorKind::Invalid,
       "{} is not one of Azure's hosts; set adls.connection-string.{} to its URL", host, host);
}

}  // namespace

AzureAccount find_azure_account(const RemoteLocation& location, const Properties& settings) {
  const size_t at = location.authority.find('@');
  std::string host = at == std::string::npos ? "" : location.authority.substr(at + 1);
  if (host.empty()) host = default_account(settings) + ".dfs.core.windows.net";
  const std::string name = host.substr(0, host.find('.'));
  const auto for_account = [&](std::string_view key) {
    return first_property(settings,
                          {std::format("{}.{}", key, host), std::format("{}.{}", key, name), key});
  };
  const Properties given = connection_to(name, for_account("adls.connection-string"));
  const Properties inherited =
      connection_to(name, environment_variable("AZURE_STORAGE_CONNECTION_STRING"));
  const std::string service =
      blob_service_url(name, host, given.empty() ? inherited : given, settings);
  AzureAccount account{
      name, service + '/' + location.authority.substr(0, at), for_account("adls.sas-token"),
      first_property(settings, {"adls.auth.shared-key.account.key", "adls.account-key"}),
      first_property(settings, {"adls.token"})};
  const auto fall_back_on = [&](std::string sas_token, std::string key) {
    if (!(account.sas_token + account.key + account.bearer_token).empty()) return;
    account.sas_token = std::move(sas_token);
    account.key = std::move(key);
  };
  fall_back_on(first_property(given, {"SharedAccessSignature"}),
               first_property(given, {"AccountKey"}));
  if (!settings.contains("adls.client-secret") && !bool_property(settings, "adls.anon", false)) {
    fall_back_on(first_property(inherited, {"SharedAccessSignature"}),
                 first_property(inherited, {"AccountKey"}));
    fall_back_on(environment_variable("AZURE_STORAGE_SAS_TOKEN"),
                 environment_variable("AZURE_STORAGE_ACCOUNT_KEY"));
    fall_back_on("", environment_variable("AZURE_STORAGE_KEY"));
  }
  if (account.sas_token.starts_with('?')) account.sas_token.erase(0, 1);
  return account;
}

void sign_for_azure(net::Request& request, const AzureAccount& account) {
  const std::optional<std::string> key = from_base64(account.key);
  if (!key) fail(ErrorKind::Invalid, "the key of the account {} is not in Base64", account.name);
  const auto header = [&](std::string_view name) {
    return first_property(request.headers, {name});
  };
  // The empty lines stand for standard headers that are never sent.
  std::string text = std::format("{}\n\n\n{}\n{}\n{}\n\n\n\n\n\n{}\n", request.method,
                                 request.body.empty() ? "" : std::to_string(request.body.size()),
                                 header("content-md5"), header("content-type"), header("range"));
  for (const auto& [name, value] : request.headers) {
    if (name.starts_with("x-ms-")) text += std::format("{}:{}\n", name, value);
  }
  const net::Url url = net::split_url(request.url);
  text += std::format("/{}{}", account.name, url.path);
  for (const auto& [name, value] : net::parse_form(url.query))
    text += std::format("\n{}:{}", name, value);
  request.headers["authorization"] =
      std::format("SharedKey {}:{}", account.name, to_base64(net::hmac_sha256(*key, text)));
}

net::Lease<std::string> azure_principal_token(const Runtime& runtime, const net::HttpClient& http,
                                              const Properties& settings) {
  std::string authority = environment_variable("AZURE_AUTHORITY_HOST");
  if (authority.empty()) authority = "https://login.microsoftonline.com";
  if (!authority.starts_with("https://"))
    fail(ErrorKind::Invalid, "AZURE_AUTHORITY_HOST must start with https://");
  const std::string tenant = first_property(settings, {"adls.tenant-id"});
  const Properties form{{"grant_type", "client_credentials"},
                        {"scope", kStorageScope},
                        {"client_id", first_property(settings, {"adls.client-id"})},
                        {"client_secret", first_property(settings, {"adls.client-secret"})}};
  if (tenant.empty() || form.at("client_id").empty()) {
    fail(ErrorKind::Invalid, "adls.client-secret needs adls.tenant-id and adls.client-id");
  }
  const std::string url = std::format("{}/{}/oauth2/v2.0/token",
                                      without_trailing_slashes(authority), net::url_escape(tenant));
  return net::request_token(runtime, http, {.url = url, .body = net::form_text(form)}, form);
}

net::Lease<std::string> azure_default_token(const Properties& settings) try {
  Azure::Core::Credentials::TokenRequestContext wanted;
  wanted.Scopes = {kStorageScope};
  const Azure::Core::Credentials::AccessToken token =
      Azure::Identity::DefaultAzureCredential().GetToken(wanted, Azure::Core::Context());
  const std::chrono::system_clock::time_point expiry(token.ExpiresOn);
  return {token.Token, duration_cast<std::chrono::milliseconds>(expiry.time_since_epoch()).count()};
} catch (const std::exception& error) {
  fail(ErrorKind::Invalid,
       "there are no Azure credentials: set adls.account-key, adls.sas-token or adls.token, or set "
       "them up as for Azure's own tools ({})",
       net::quotable(error.what(), settings));
}

}  // namespace serac::remote
