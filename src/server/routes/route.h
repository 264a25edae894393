#pragma once

#include <optional>
#include <span>

#include "base/json.h"
#include "catalog/rest/endpoints.h"
#include "server/event_log.h"
#include "server/served_catalog.h"
#include "server/users.h"

namespace serac::server {

/// One request of the protocol, from a known user, with the means to answer it.
struct Exchange {
  const std::shared_ptr<ServedCatalog>& shared_catalog;
  ServedCatalog& catalog;
  EventLog& log;
  /// For what must not grow with the number of requests.
  ObjectCache& small_cache;
  const std::stop_token& stop;

  const Request& request;
  const User& user;
  /// From the path, as far as that tells.
  TableId id{};
  std::string plan_id{};
  Properties query{};
  std::string body{};
  /// Set before a change whose reply could not be worked out afterwards.
  std::string reply_for_repeats{};
  std::optional<JsonDocument> document{};

  Runtime& runtime() const { return *catalog.context().runtime; }
  /// The body, which must be an object.
  Json json();
  /// A parameter that is true or false, in any letter case.
  bool flag(const std::string& name) const;

  void require_read(const Namespace& space) const;
  void require_write(const Namespace& space) const;
};

using Handler = Reply (*)(Exchange&);

/// What a route needs of the namespace in its path. With Own, the handler decides.
enum class Need : uint8_t { Own, Read, Write };

struct Route {
  rest::Endpoint endpoint;
  /// The OpenAPI file's operationId.
  std::string_view operation;
  Need need;
  Handler answer;
  /// Gives the reply to a change that has been made already, if that has a body.
  Handler repeat = nullptr;
};

std::span<const Route> config_routes();
std::span<const Route> namespace_routes();
std::span<const Route> table_routes();
std::span<const Route> commit_routes();
std::span<const Route> plan_routes();
std::span<const Route> view_routes();
const std::vector<Route>& all_routes();

/// The route of a request, whose path's values it puts into the exchange. Throws a Refusal.
const Route& find_route(Exchange& exchange);

/// Its levels are separated by the byte 0x1F.
Namespace namespace_from_text(std::string_view text);

bool is_uuid(std::string_view text);

inline Reply json_reply(JsonWriter& out) { return {200, shared_text(out.take())}; }

}  // namespace serac::server
