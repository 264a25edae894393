#include <format>

#include "base/properties.h"
#include "server/idempotency.h"

namespace serac::server {
namespace {

/// Where the store is, which holds no secret. Clients bring their own credentials.
Properties storage_defaults(const Properties& settings) {
  Properties defaults;
  for (const char* key : {"client.region", "s3.region", "s3.endpoint", "s3.path-style-access",
                          "gcs.service.host", "gcs.project-id"}) {
    if (const auto value = find_property(settings, key); value && !value->contains('@'))
      defaults[key] = *value;
  }
  return defaults;
}

Reply get_config(Exchange& exchange) {
  JsonWriter out;
  out.begin_object().key("defaults").properties(storage_defaults(exchange.runtime().conf));
  out.key("overrides").properties({}).key("endpoints").begin_array();
  for (const Route& route : all_routes()) {
    if (route.endpoint != rest::kConfig) out.string(route.endpoint);
  }
  out.end_array().key("idempotency-key-lifetime").string(std::format("PT{}M", kKeyLifetimeMinutes));
  return json_reply(out.end_object());
}

}  // namespace

std::span<const Route> config_routes() {
  static constexpr std::array kRoutes{Route{rest::kConfig, "getConfig", Need::Own, get_config}};
  return kRoutes;
}

}  // namespace serac::server
